# uses: service_control

function Get-Changes($Resource) {
    $params = $Resource.Params
    $ensure, $enable = $params['ensure'], $params['enable']
    $state = Get-ServiceState $params.name
    if (-not $state) {
        # What does not exist is stopped and disabled, unless a package is about to bring it.
        $isNeeded = $ensure -eq 'running' -or ($enable -and $enable -ne 'false')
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
    if ($enable -and $enable -ne $state.StartMode) {
        $configure = { param($service) Set-ServiceStartMode $service.Name $service.Resource.Params.enable }
        New-Change 'enable' $configure $service -Before $state.StartMode -After $enable
    }
    if ($ensure -eq 'running' -and $status -ne 'running') {
        New-Change 'ensure' { param($service) Start-EvenIfDisabled $service.Name $service.Timeout } $service -Before $status -After $ensure
    }
    if ($ensure -eq 'stopped' -and $status -ne 'stopped') {
        New-Change 'ensure' { param($service) Stop-WithDependents $service } $service -Before $status -After $ensure
    }
}

function Get-Refresh($Resource, $Made) {
    # One that was only resumed has not read its configuration again.
    if ($Made | Where-Object { $_.Attribute -eq 'ensure' -and $_.Before -ne 'paused' }) { return }
    $state = Get-ServiceState $Resource.Params.name
    if (-not $state -or (Format-Status $state.Status) -ne 'running') { return }
    New-Change 'refresh' { param($service) Restart-WithDependents $service } (New-Subject $Resource $state) -Note 'restarted'
}

function New-Subject($Resource, $State) {
    @{ Resource = $Resource; Name = $State.Name; Timeout = [int]$Resource.Params.timeout }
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
    $stopped = [Collections.Stack]::new()
    $problems = @()
    try {
        foreach ($name in @(Get-ActiveDependents $Service.Name) + $Service.Name) {
            Stop-ServiceNow $name $Service.Timeout
            $stopped.Push($name)
        }
    } catch { $problems += Format-Problem $_ }
    # Whatever went wrong, all that was stopped gets its chance to run again.
    foreach ($name in $stopped) {
        try {
            Start-EvenIfDisabled $name $Service.Timeout
            if ($name -ne $Service.Name) { Write-ResourceLog $Service.Resource "restarted '$name', which depends on it" }
        } catch { $problems += Format-Problem $_ }
    }
    if ($problems) { throw ($problems -join '; ') }
}
