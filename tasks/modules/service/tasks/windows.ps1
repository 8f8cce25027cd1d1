param([string] $action, [string] $name, $force)
$ErrorActionPreference = 'Stop'

$service = Get-Service -Name ([WildcardPattern]::Escape($name)) -ErrorAction SilentlyContinue
if (-not $service) { throw "There is no service named $name." }
switch ($action) {
    'start' { Start-Service -InputObject $service -WarningAction Ignore }
    'stop' { Stop-Service -InputObject $service -Force:([bool] $force) -WarningAction Ignore }
    'restart' { Restart-Service -InputObject $service -Force:([bool] $force) -WarningAction Ignore }
    'enable' { Set-Service -Name $service.Name -StartupType Automatic }
    'disable' { Set-Service -Name $service.Name -StartupType Disabled }
}
$service.Refresh()
$enabled = "$($service.StartType)" -notin 'Disabled', 'Manual'
ConvertTo-Json -Compress @{ status = "$($service.Status)".ToLowerInvariant(); enabled = "$enabled".ToLowerInvariant() }
