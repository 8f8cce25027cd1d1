# One resource's turn: bind, read, compare, change, refresh. Only here is a change ever made.

function Invoke-Turn($Turn) {
    # Outputs a report. Its status is 'unusable', with nothing changed, if it should be tried later.
    $step = $Turn.Step
    $resource = @{
        Type = $step.type; Title = $step.title; Params = $step.params; Noop = [bool]$step.noop
        Sensitive = @(foreach ($name in $step.sensitive) { $name })
        Logs = [Collections.ArrayList]::new(); OwedSince = $Turn.OwedSince
        Index = $Turn.Index; RecordKey = Get-RecordKey $step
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
    if ($resource.IsRebooting) { $report.rebooting = $true }
    if ($resource.HoldsBack) { $Turn.Run.BlockedBy[$Turn.Index] = "$($step.ref) $($resource.HoldsBack)" }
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
    do {
        $Resource.HasMore = $false
        $changes = @(& $provider { param($resource) Get-Changes $resource } $Resource | Where-Object { $_ })
        # Also if the secret is there already: the report that would show it comes when it is replaced.
        if ($Resource.Sensitive -and -not $Resource.Noop -and $Resource.Place) { Register-SecretPlace $Resource.Place }
        $failures = @(foreach ($change in $changes) {
            try { $null = Invoke-Change $Turn $Resource $change $Resource.Noop }
            catch { if ($change.IsIndependent) { Format-Problem $_ } else { throw } }
        })
        if ($failures) { throw ($failures -join "`n") }
    } while ($Resource.HasMore)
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
        if ($Resource.Sensitive -and $Change.Path) { Register-SecretPlace (Resolve-Link $Change.Path) }
        Register-Change $Turn
        Send-Unsent
        $Turn.Began = $Orch.Writable = $true
        $Orch.MadeCount++
        try { & $Change.Apply $Change.Data }
        finally {
            $Orch.Writable = $false
            Clear-Cached
        }
        $Turn.Changed = $true
    }
    if ($Change.FoundDiff) { $description.diff = $Change.FoundDiff }
    [void]$Turn.Shown.Add($description)
}

function Test-OldIsPrivate($Resource, $Change) {
    if ($Orch.ShowSensitive) { return $false }
    if ($Change.Path) { return Test-PrivateFile $Change.Path }
    $Change.IsPrivate -or ($Resource.Place -and (Test-SecretPlace $Resource.Place))
}

function Format-Change($Resource, $Change) {
    $description = @{ attribute = $Change.Attribute }
    foreach ($field in 'before', 'after', 'note') {
        if ($null -eq $Change[$field]) { continue }
        $description[$field] = $Change[$field]
        if ($Change.Attribute -in $Resource.Sensitive -and -not $Orch.ShowSensitive) { $description[$field] = '[redacted]' }
    }
    if ($Change.QuotesContent -and $null -ne $Change.Before -and (Test-OldIsPrivate $Resource $Change)) { $description.before = '[redacted]' }
    if ($Change.Path) { $description.path = $Change.Path }
    if ($Change.Generated) { $description.resource = $Change.Generated }
    if ($Orch.ShowDiff -and $Change.Diff) { $description.diff = Format-ChangeDiff $Resource $Change }
    $description
}

function Format-ChangeDiff($Resource, $Change) {
    if ($Resource.Params['show_diff'] -eq $false) { return "[diff redacted]`n" }
    if (-not $Orch.ShowSensitive) {
        $isShared = $Change.Path -and (Resolve-Link $Change.Path) -in @($Orch.PrivatePaths | ForEach-Object { Resolve-Link $_ })
        if ($isShared -or $Resource.Sensitive.Length) { return "[diff redacted]`n" }
    }
    $diff = [string](& $Change.Diff $Change.Data)
    if (Test-OldIsPrivate $Resource $Change) { Hide-OldLines $diff } else { $diff }
}
