# Reaching the registry through .NET, since the HKLM: drive has no 32-bit view and treats / as \.

$Hives = @{ HKLM = 'LocalMachine'; HKCR = 'ClassesRoot'; HKU = 'Users' }

function Open-RegistryKey($Params, [string]$Path = $Params.key, [switch]$Writable, [switch]$Create) {
    # Outputs a key to dispose of, or $null if it is missing.
    $view = if ($Params.view32) { 'Registry32' } else { 'Registry64' }
    $root = [Microsoft.Win32.RegistryKey]::OpenBaseKey($Hives[$Params.hive], $view)
    if (-not $Path) { return $root }
    try {
        if ($Create) { $root.CreateSubKey($Path) } else { $root.OpenSubKey($Path, $Writable.IsPresent) }
    } finally { $root.Dispose() }
}

function Remove-RegistryValue($Params, [string]$Name) {
    $key = Open-RegistryKey $Params -Writable
    try { $key.DeleteValue($Name, $false) } finally { $key.Dispose() }
}
