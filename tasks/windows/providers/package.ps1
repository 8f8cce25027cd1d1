# uses: installed_programs
# uses: msiexec
# uses: package_source

# Many exe installers hand the work to a copy of themselves, and exit.
$ExeSettleSeconds = 30

function Get-Changes($Resource) {
    $params = $Resource.Params
    $isWanted = Test-Wanted $params
    # An installer may register its program before it has copied the files.
    $wasCut = $params.ensure -ne 'absent' -and $params['source'] -and (Get-Unfinished (Get-WorkKey $params))
    if ($isWanted -and -not $wasCut) { return }
    $installed = @(Find-Installed $params.name)
    if ($params.ensure -ne 'absent') { Assert-Source $Resource }
    elseif ((Get-WayInService) -eq 'sshd' -and ($installed | Where-Object { $_.Name -match '\A(Win(32|64)[- ])?OpenSSH\b' })) {
        throw (Format-Lockout "removing $($params.name)")
    }
    $note = if ($isWanted) { 'its last installation did not finish' }
    New-Change 'ensure' { param($resource) Sync-Package $resource } $Resource (Format-Installed $installed) $params.ensure $note
}

function Get-WorkKey($Params) { "Package[$($Params.name.ToLowerInvariant())]" }

function Find-Installed([string]$Name) {
    foreach ($program in (Get-Cached 'programs' { , @(Get-InstalledPrograms) })) {
        if ($Name -in $program.Name, $program.ProductCode) { $program }
    }
}

function Format-Installed([object[]]$Installed) {
    if (-not $Installed) { return 'absent' }
    @(foreach ($program in $Installed) { if ($program.Version) { $program.Version } else { 'present' } }) -join ', '
}

function Test-Wanted($Params) {
    $installed = @(Find-Installed $Params.name)
    switch ($Params.ensure) {
        'absent' { $installed.Length -eq 0 }
        'present' { $installed.Length -gt 0 }
        default { $Params.ensure -in @($installed | ForEach-Object { $_.Version }) }
    }
}

function Sync-Package($Resource) {
    $params = $Resource.Params
    $known = @(Get-InstalledPrograms | ForEach-Object { $_.Name })
    # In the state folder, which only administrators can write. One name, so that the next
    # installation clears what a killed runner left.
    $folder = [IO.Path]::Combine($Orch.StateFolder, 'installing')
    Remove-Scratch $Resource $folder
    $job = @{ Resource = $Resource; Folder = [IO.Directory]::CreateDirectory($folder).FullName; Settle = 0 }
    $job.BusyTimeout = if ($env:ORCH_PACKAGE_LOCK_TIMEOUT) { [double]$env:ORCH_PACKAGE_LOCK_TIMEOUT } else { 300 }
    try {
        if ($params.ensure -eq 'absent') { Uninstall-All $job } else { Install-Source $job }
        Set-Unfinished (Get-WorkKey $params) $null
        if (Wait-Until { param($params) Test-Wanted $params } $params $job.Settle) { return }
    } finally { Remove-Scratch $Resource $folder }
    $problem = "the package should be $($params.ensure) but is $(Format-Installed @(Find-Installed $params.name))"
    $new = @(Get-InstalledPrograms | Where-Object { $_.Name -notin $known -and $_.Name -ne $params.name } | ForEach-Object { "'$($_.Name)'" })
    if ($new) { throw "${problem}: the installer registered $($new -join ', '), which must be the package's name" }
    if ($Resource.RebootNeeded) { throw "${problem}: the installer needs a reboot to go on" }
    throw "$problem, although the installer reported no error"
}

function Wait-Until([scriptblock]$Test, $Data, [double]$Seconds) {
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        Clear-Cached
        if (& $Test $Data) { return $true }
        if ($waited.Elapsed.TotalSeconds -ge $Seconds) { return $false }
        [Threading.Thread]::Sleep(500)
    }
}

function Remove-Scratch($Resource, [string]$Folder) {
    try { if ([IO.Directory]::Exists($Folder)) { [IO.Directory]::Delete($Folder, $true) } }
    catch { Write-ResourceLog $Resource "cannot clear ${Folder}: $(Format-Problem $_)" 'warning' }
}

function Install-Source($Job) {
    $installer = Get-Installer $Job.Resource $Job.Folder
    $options = $Job.Resource.Params['install_options']
    $key = Get-WorkKey $Job.Resource.Params
    Set-Unfinished $key @{ ensure = $Job.Resource.Params.ensure }
    try {
        if ($installer -like '*.msi') { Invoke-Msi $Job '/i' $installer $options }
        else { Invoke-Exe $Job $installer '' $options ([IO.Path]::GetDirectoryName($installer)) }
    } catch {
        # The note is needed only while the package looks installed.
        Clear-Cached
        if (-not (Test-Wanted $Job.Resource.Params)) { Set-Unfinished $key $null }
        throw
    }
}

function Uninstall-All($Job) {
    $params = $Job.Resource.Params
    $options = $params['uninstall_options']
    # A bundle goes first, since it takes its own MSIs with it.
    foreach ($program in @(Find-Installed $params.name | Sort-Object { [bool]$_.ProductCode })) {
        Clear-Cached
        if (-not (Find-Installed $params.name | Where-Object { $_.Id -eq $program.Id })) { continue }
        if ($program.ProductCode) {
            Invoke-Msi $Job '/x' $program.ProductCode $options
            continue
        }
        $isQuiet = $program.QuietUninstall -and -not ($options -and $program.Uninstall)
        $command = [Environment]::ExpandEnvironmentVariables($(if ($isQuiet) { $program.QuietUninstall } else { $program.Uninstall }))
        # Many leave a path with spaces unquoted, which Windows would first try as C:\Program.exe.
        $null = $command -match '(?s)\A(?:"(?<program>[^"]+)"|(?<program>.+?\.(?:exe|cmd|bat))(?=\s|\z)|(?<program>\S+))(?<rest>.*)'
        $path, $arguments = $Matches.program, $Matches.rest
        Invoke-Exe $Job (Find-Program $path) $arguments $options $env:SystemRoot
    }
}

function Invoke-Msi($Job, [string]$Action, [string]$Product, $Options) {
    $words = @(foreach ($option in $Options) { Format-MsiOption $option['name'] $option['value'] })
    $log = [IO.Path]::Combine($Job.Folder, 'msiexec.log')
    Confirm-Result $Job 'msiexec' (Invoke-Msiexec $Action $Product ($words -join ' ') $log $Job.BusyTimeout)
}

function Invoke-Exe($Job, [string]$Program, [string]$Arguments, $Options, [string]$Folder) {
    $words = @($Arguments) + @(foreach ($option in $Options) { Format-ExeOption $option['name'] $option['value'] })
    $call = @{ Program = $Program; Arguments = ($words -join ' ').Trim(); Folder = $Folder }
    $result = Invoke-WhenInstallerFree { param($call) Invoke-Program @call } $call $Job.BusyTimeout
    Confirm-Result $Job 'the installer' $result
    $Job.Settle = $ExeSettleSeconds
}

function Format-ExeOption([string]$Name, [string]$Value) {
    # Installers parse their own command lines, so quotes that the manifest wrote stay as they are.
    if ($Name) { "$Name=" + $(if ($Value -match '\A"[^"]*"\z') { $Value } else { Format-Argument $Value }) }
    elseif ($Value.Contains('"')) { $Value }
    else { Format-Argument $Value }
}

function Confirm-Result($Job, [string]$Program, $Result) {
    if ($Result.Code -in $RebootCodes) {
        $Job.Resource.RebootNeeded = $true
        $news = if ($Result.Code -eq 1641) { 'the installer says that it has begun a reboot' } else { 'the installer needs a reboot to finish' }
        Write-ResourceLog $Job.Resource $news 'warning'
    } elseif ($Result.Code -ne 0) {
        $said = ([string]$Result.Output).Trim()
        if ($said.Length -gt 4000) { $said = $said.Substring($said.Length - 4000) }
        throw "$Program exited with $(Format-InstallerCode $Result.Code)$(if ($said) { ":`n$said" })"
    }
}
