# One resource's turn: bind, read, compare, change, refresh. Only here is a change ever made.

function Invoke-Turn($Turn) {
    # Outputs a report. Its status is 'unusable', with nothing changed, if it should be tried later.
    $step = $Turn.Step
    $resource = @{
        Type = $step.type; Title = $step.title; Params = $step.params; Noop = [bool]$step.noop
        Sensitive = @(foreach ($name in $step.sensitive) { $name })
        Logs = [Collections.ArrayList]::new()
    }
    $Turn.Shown = [Collections.ArrayList]::new()
    $report = @{ status = 'unchanged' }
    try {
        $null = Sync-Resource $Turn $resource
        if ($Turn.Shown.Count) { $report.status = if ($Turn.Changed) { 'changed' } else { 'noop' } }
    } catch {
        $report = @{ status = 'failed'; message = Format-Problem $_ }
        if ($_.Exception.Data['unusable'] -and -not $Turn.Began) {
            if (-not $resource.Noop) { return @{ status = 'unusable'; message = $report.message } }
            $report.status = 'deferred'
            $Turn.Previewed = $true
        }
    }
    if ($Turn.Shown.Count) { $report.changes = $Turn.Shown }
    if ($resource.Logs.Count) { $report.logs = $resource.Logs }
    if ($Turn.Refreshed) { $report.refreshed = $true }
    if ($resource.RebootNeeded) { $report.reboot_required = $true }
    $report
}

function Get-Provider([string]$Name) {
    if (-not $Orch.Providers.ContainsKey($Name)) {
        # It exports nothing, so that providers may use the same names.
        $code = [scriptblock]::Create($Orch.Sources[$Name] + "`nExport-ModuleMember")
        $Orch.Providers[$Name] = New-Module -Name $Name -ScriptBlock $code
    }
    $Orch.Providers[$Name]
}

function Sync-Resource($Turn, $Resource) {
    $provider = Get-Provider $Turn.Step.provider
    $changes = @(& $provider { param($resource) Get-Changes $resource } $Resource | Where-Object { $_ })
    foreach ($change in $changes) { Invoke-Change $Turn $Resource $change $Resource.Noop }
    if (-not $Turn.Refresh) { return }
    $preview = $Resource.Noop -or $Turn.Refresh -eq 'preview'
    $refresh = & $provider { param($resource, $made) Get-Refresh $resource $made } $Resource $changes
    if ($refresh) { Invoke-Change $Turn $Resource $refresh $preview }
    # As in Puppet, a refresh that finds nothing to do still reaches the subscribers.
    if ($preview) { $Turn.Previewed = $true }
    else {
        Register-Change $Turn
        $Turn.Refreshed = $true
    }
}

function Invoke-Change($Turn, $Resource, $Change, [bool]$Preview) {
    $description = Format-Change $Resource $Change
    if ($Preview) {
        $Turn.Previewed = $description.noop = $true
        [void]$Orch.Previewed.Add(@{ Resource = $Resource; Change = $Change })
    } else {
        Confirm-Controller
        Register-Change $Turn
        Send-Unsent
        $Turn.Began = $Orch.Writable = $true
        try { & $Change.Apply $Change.Data }
        finally {
            $Orch.Writable = $false
            Clear-Cached
        }
        $Turn.Changed = $true
    }
    [void]$Turn.Shown.Add($description)
}

function Format-Change($Resource, $Change) {
    $description = @{ attribute = $Change.Attribute }
    foreach ($field in 'before', 'after', 'note') {
        if ($null -eq $Change[$field]) { continue }
        $description[$field] = $Change[$field]
        if ($Change.Attribute -in $Resource.Sensitive) { $description[$field] = '[redacted]' }
    }
    if ($Change.Path) { $description.path = $Change.Path }
    if ($Orch.ShowDiff -and $Change.Diff) {
        $private = $Change.Path -and (Resolve-Link $Change.Path) -in @($Orch.PrivatePaths | ForEach-Object { Resolve-Link $_ })
        $hidden = $private -or $Resource.Sensitive.Length -or $Resource.Params['show_diff'] -eq $false
        $description.diff = if ($hidden) { "[diff redacted]`n" } else { [string](& $Change.Diff $Change.Data) }
    }
    $description
}
