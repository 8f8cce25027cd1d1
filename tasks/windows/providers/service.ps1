# uses: service_control
# uses: service_logon
# uses: service_way_in

function Get-Changes($Resource) {
    $params = $Resource.Params
    $ensure, $enable = $params['ensure'], $params['enable']
    $state = Get-ServiceState $params.name
    if (-not $state) {
        # What does not exist is stopped and disabled, unless a package is about to bring it.
        $isNeeded = $ensure -eq 'running' -or ($enable -and $enable -ne 'false') -or $params['logonaccount']
        if ($isNeeded -or (Test-PackageComing $Resource)) {
            throw (New-Unusable "the service '$($params.name)' does not exist")
        }
        return
    }
    $service = New-Subject $Resource $state
    $status = Format-Status $state.Status
    if ($ensure -eq 'running' -and $status -eq 'stopped' -and $state.StartMode -eq 'false' -and -not $enable) {
        throw "the service is disabled: set 'enable' to start it, even if only to false"
    }
    if ($ensure -eq 'stopped' -and $status -ne 'stopped' -and (Test-WayInNeeds $state.Name)) {
        throw (Format-Lockout "stopping the service '$($state.Name)'")
    }
    $logon = if ($params['logonaccount']) { Get-LogonChange $service }
    $logon
    if ($enable -and $enable -ne $state.StartMode) {
        if ($state.StartMode -ne 'false') { Assert-StartModeKeepsWayIn $state.Name $enable }
        $configure = { param($service) Set-ServiceStartMode $service.Name $service.Resource.Params.enable }
        New-Change 'enable' $configure $service -Before $state.StartMode -After $enable
    }
    if ($ensure -eq 'running' -and $status -ne 'running') {
        New-Change 'ensure' { param($service) Start-EvenIfDisabled $service.Name $service.Timeout } $service -Before $status -After $ensure
    }
    if ($ensure -eq 'stopped' -and $status -ne 'stopped') {
        New-Change 'ensure' { param($service) Stop-WithDependents $service } $service -Before $status -After $ensure
    }
    if ($logon.Attribute -eq 'logonaccount' -and $ensure -eq 'running' -and $status -ne 'stopped') {
        $Resource.IsRestarted = $true
        New-Change 'refresh' { param($service) Restart-WithDependents $service } $service -Note 'restarted under its new account'
    } elseif (Get-Unfinished $service.Key) {
        New-Change 'refresh' { param($service) Complete-Restart $service } $service -Note 'finished a restart that was cut short'
    }
}

function Get-Refresh($Resource, $Made) {
    if ($Resource.IsRestarted) { return }
    # One that was only resumed has not read its configuration again.
    if ($Made | Where-Object { $_.Attribute -eq 'ensure' -and $_.Before -ne 'paused' }) { return }
    $state = Get-ServiceState $Resource.Params.name
    if (-not $state -or (Format-Status $state.Status) -ne 'running') { return }
    if ((Get-WayInService) -eq 'WinRM' -and (Test-WayInNeeds $state.Name)) { return Assert-RestartedSince $Resource $state.Name }
    New-Change 'refresh' { param($service) Restart-WithDependents $service } (New-Subject $Resource $state) -Note 'restarted'
}

function New-Subject($Resource, $State) {
    @{ Resource = $Resource; Name = $State.Name; Key = "Service[$($State.Name)]"; Timeout = [int]$Resource.Params.timeout }
}

function Format-Status([string]$Status) {
    if ($Status -like 'Stop*') { 'stopped' } elseif ($Status -like 'Pause*') { 'paused' } else { 'running' }
}

function Test-PackageComing($Resource) {
    $Resource.Noop -and ($Orch.Previewed | Where-Object { $_.Resource.Type -eq 'package' -and $_.Change.Before -eq 'absent' })
}

function Start-EvenIfDisabled([string]$Name, [int]$Timeout) {
    $isDisabled = (Get-ServiceState $Name).StartMode -eq 'false'
    if ($isDisabled) { Set-ServiceStartMode $Name 'manual' }
    try { Start-ServiceNow $Name $Timeout }
    finally { if ($isDisabled) { Set-ServiceStartMode $Name 'false' } }
}

function Stop-WithDependents($Service) {
    foreach ($dependent in Get-ActiveDependents $Service.Name) {
        Stop-ServiceNow $dependent $Service.Timeout
        Write-ResourceLog $Service.Resource "stopped '$dependent', which depends on it"
    }
    Stop-ServiceNow $Service.Name $Service.Timeout
}

function Restart-WithDependents($Service) {
    if ((Get-WayInService) -eq 'sshd' -and (Test-WayInNeeds $Service.Name)) { Assert-SshdWouldStart }
    $names = @(Get-ActiveDependents $Service.Name) + $Service.Name
    # Once they are stopped, nothing else tells that they ran, or were disabled before being started.
    $disabled = @($names | Where-Object { (Get-ServiceState $_).StartMode -eq 'false' })
    Set-Unfinished $Service.Key @{ start = @($names[($names.Length - 1)..0]); disabled = $disabled }
    $problems = @()
    try { foreach ($name in $names) { Stop-ServiceNow $name $Service.Timeout } } catch { $problems += Format-Problem $_ }
    # Whatever went wrong, all that was stopped gets its chance to run again.
    try { Complete-Restart $Service } catch { $problems += Format-Problem $_ }
    if ($problems) { throw ($problems -join '; ') }
}

function Complete-Restart($Service) {
    $work, $params = (Get-Unfinished $Service.Key), $Service.Resource.Params
    $problems = @(foreach ($name in $work.start) {
            $state = Get-ServiceState $name
            if (-not $state -or $params['ensure'] -eq 'stopped') { continue }
            $isOwn, $wasDisabled = ($name -eq $Service.Name), ($name -in $work.disabled)
            # Somebody has disabled it since.
            if ($state.StartMode -eq 'false' -and -not $wasDisabled) { continue }
            try {
                if ($wasDisabled -and $state.StartMode -eq 'manual' -and -not ($isOwn -and $params['enable'])) { Set-ServiceStartMode $name 'false' }
                if ($state.Status -eq 'Running') { continue }
                Start-EvenIfDisabled $name $Service.Timeout
                if (-not $isOwn) { Write-ResourceLog $Service.Resource "restarted '$name', which depends on it" }
            } catch { Format-Problem $_ }
        })
    if ($problems) { throw ($problems -join '; ') }
    Set-Unfinished $Service.Key $null
}
