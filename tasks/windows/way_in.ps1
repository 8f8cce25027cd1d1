# How orch reached this host. No agent would repair a change that ends that access.

function Get-WayInService {
    # The service that the next login needs. Nothing if there is none to protect.
    $login = $Orch.Login
    if (-not $login.remote -or $login.allow_lockout) { return }
    if ($login.transport -eq 'winrm') { 'WinRM' } else { 'sshd' }
}

function Test-WayInNeeds([string]$Name, [string]$Service = (Get-WayInService), [hashtable]$Seen = @{}) {
    # Whether $Name is that service, or one that it depends on.
    if (-not $Service -or $Seen[$Service]) { return $false }
    if ($Name -eq $Service) { return $true }
    $Seen[$Service] = $true
    $needs = [Microsoft.Win32.Registry]::GetValue("HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Services\$Service", 'DependOnService', $null)
    foreach ($needed in $needs) { if (Test-WayInNeeds $Name $needed $Seen) { return $true } }
    $false
}

function Format-Lockout([string]$Change) {
    # Throw it while reading, so that a preview fails too. $Change reads as "stopping WinRM".
    "$Change would lock orch out of this host. Pass --allow-lockout if you have another way in."
}

function Assert-StartModeKeepsWayIn([string]$Name, [string]$Mode) {
    # $Mode is as in a service's `enable`. What a service depends on is started on demand.
    if ($Mode -eq 'false' -and (Test-WayInNeeds $Name)) { throw (Format-Lockout "disabling the service '$Name'") }
    if ($Mode -eq 'manual' -and $Name -eq (Get-WayInService)) { throw (Format-Lockout "no longer starting the service '$Name' at boot") }
}
