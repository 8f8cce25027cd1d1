param(
    [Parameter(Mandatory)] [ValidateSet('start', 'stop', 'restart', 'enable', 'disable', 'status')] [string] $action,
    [Parameter(Mandatory)] [string] $name, $force, [string] $provider, [string] $_installdir
)
$ErrorActionPreference = 'Stop'
. "$_installdir\service\lib\service_control.ps1"
$patience = 120

if ($provider -and $provider -ne 'windows') { throw "The provider $provider is not for Windows." }
$service = Get-ServiceState $name
if (-not $service) { throw "There is no service named $name." }
$name, $dependents = $service.Name, @()
if ($action -in 'stop', 'restart') {
    $dependents = @(Get-ActiveDependents $name)
    # WinRM ends its shells when it stops, and this script with them.
    if ($action -eq 'restart' -and 'WinRM' -in $dependents + $name -and -not $env:SSH_CONNECTION) {
        throw "Restarting $name over WinRM would leave WinRM stopped. Restart it over SSH, or reboot the host."
    }
    if ($dependents -and -not $force) {
        throw "$($dependents -join ', ') would stop with $name. Allow that with force=true."
    }
    foreach ($each in $dependents + $name) { Stop-ServiceNow $each $patience }
}
if ($action -in 'start', 'restart') {
    [array]::Reverse($dependents)
    foreach ($each in @($name) + $dependents) { Start-ServiceNow $each $patience }
}
if ($action -eq 'enable' -and $service.StartMode -ne 'delayed') { Set-ServiceStartMode $name 'true' }
if ($action -eq 'disable') { Set-ServiceStartMode $name 'false' }

$service = Get-ServiceState $name
$enabled = if ($service.StartMode -in 'true', 'delayed') { 'true' } else { 'false' }
ConvertTo-Json -Compress ([ordered] @{ status = $service.Status.ToLowerInvariant(); enabled = $enabled })
