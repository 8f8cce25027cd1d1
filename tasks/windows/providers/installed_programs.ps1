# What Programs and Features lists. This file needs nothing of the runner.

$UninstallKey = 'SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall'
$GuidPattern = '\{[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}'

function Get-InstalledPrograms {
    # Outputs Id, Name, Version, ProductCode (an MSI's), Uninstall and QuietUninstall for each.
    $places = @(, @('LocalMachine', 'Registry64')) + @(, @('CurrentUser', 'Registry64'))
    if ([Environment]::Is64BitOperatingSystem) { $places += , @('LocalMachine', 'Registry32') }
    foreach ($place in $places) {
        $list = [Microsoft.Win32.RegistryKey]::OpenBaseKey($place[0], $place[1]).OpenSubKey($UninstallKey)
        if ($null -eq $list) { continue }
        try {
            foreach ($id in $list.GetSubKeyNames()) {
                try { $key = $list.OpenSubKey($id) } catch [Security.SecurityException] { continue }
                if ($null -eq $key) { continue }
                try { Read-InstalledProgram $id $key } finally { $key.Dispose() }
            }
        } finally { $list.Dispose() }
    }
}

function Read-InstalledProgram([string]$Id, [Microsoft.Win32.RegistryKey]$Key) {
    $program = @{ Id = $Id }
    $fields = @{ Name = 'DisplayName'; Version = 'DisplayVersion'; Uninstall = 'UninstallString'; QuietUninstall = 'QuietUninstallString' }
    # Some installers write what follows a string's NUL too.
    foreach ($field in $fields.Keys) { $program[$field] = ([string]$Key.GetValue($fields[$field])).Split([char]0)[0].Trim() }
    if (-not $program.Name) { $program.Name = [string]$Key.GetValue('QuietDisplayName') }
    $isUpdate = $Key.GetValue('ParentKeyName') -or $Id -match '\AKB[0-9]{6}'
    if ($isUpdate -or -not $program.Name) { return }
    if ($Key.GetValue('WindowsInstaller') -eq 1 -and $Id -match "\A$GuidPattern\z") { $program.ProductCode = $Id }
    # An exe that wraps an MSI may register "MsiExec.exe /I{...}", which would open a dialog.
    elseif ($program.Uninstall -match "msiexec(\.exe)?`"?\s+/[ix]\s*(?<code>$GuidPattern)\s*\z") { $program.ProductCode = $Matches.code }
    if ($program.ProductCode -or $program.Uninstall -or $program.QuietUninstall) { $program }
}
