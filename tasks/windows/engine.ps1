# The order of a run: which step is next, what a failure skips, and who is owed a refresh. The rules
# are those of the Python runner's engine.py, and one set of test vectors holds both to them.

function Invoke-Steps([object[]]$Steps) {
    $run = @{
        Steps = $Steps; ChangeCount = 0; BlockedBy = @{}; Dependents = @{}
        Unmet = [int[]]::new($Steps.Length)
        Ready = [Collections.Generic.SortedDictionary[int, bool]]::new()
        # Steps that a change has reached through refresh edges, for real and in preview.
        Notified = @{}; Previewed = @{}
    }
    # A Ruby type's automatic relationship may name a later step.
    for ($index = 0; $index -lt $Steps.Length; $index++) { $run.Dependents[$index] = [Collections.ArrayList]::new() }
    for ($index = 0; $index -lt $Steps.Length; $index++) {
        foreach ($earlier in $Steps[$index].after) {
            [void]$run.Dependents[$earlier].Add($index)
            $run.Unmet[$index]++
        }
        if (-not $run.Unmet[$index]) { Add-Ready $run $index }
    }
    $putAside = [Collections.Generic.SortedDictionary[int, hashtable]]::new()
    while ($run.Ready.get_Count() -or $putAside.get_Count()) {
        $rank = $null
        foreach ($rank in $run.Ready.get_Keys()) { break }
        if ($null -ne $rank) {
            [void]$run.Ready.Remove($rank)
            $index = $rank % $Steps.Length
        } else {
            $worthATry = @($putAside.get_Keys() | Where-Object { $putAside[$_].Tried -ne $run.ChangeCount })
            $index = @($worthATry + @($putAside.get_Keys()))[0]
            $missing = $putAside[$index].Missing
            [void]$putAside.Remove($index)
            if (-not $worthATry.Length) {
                Complete-Step $run $index @{ status = 'failed'; message = $missing }
                continue
            }
        }
        $report = Invoke-Step $run $index
        if ($report.status -eq 'unusable') { $putAside[$index] = @{ Missing = $report.message; Tried = $run.ChangeCount } }
        else { Complete-Step $run $index $report }
    }
}

function Add-Ready($Run, [int]$Index) {
    # A late step, such as a purge, waits until no other is ready.
    $rank = if ($Run.Steps[$Index].late) { $Index + $Run.Steps.Length } else { $Index }
    $Run.Ready[$rank] = $true
}

function Invoke-Step($Run, [int]$Index) {
    $step = $Run.Steps[$Index]
    if ($step.role -ne 'apply') { return }
    if ($Run.BlockedBy.ContainsKey($Index)) { return @{ status = 'skipped'; message = $Run.BlockedBy[$Index] } }
    if ($Orch.Halted) { return @{ status = 'skipped'; message = $Orch.Halted } }
    $turn = @{ Run = $Run; Index = $Index; Step = $step; Reached = @(); Recorded = @() }
    if ($step.refreshable) {
        if ($Orch.Owed.Contains($step.ref) -or $Run.Notified[$Index]) { $turn.Refresh = 'real' }
        elseif ($Run.Previewed[$Index]) { $turn.Refresh = 'preview' }
    }
    foreach ($position in $step['generated']) {
        $receiver = $Run.Steps[$position]
        $receiver.refresh = if ($Orch.Owed.Contains($receiver.ref) -or $Run.Notified[$position]) { 'real' } elseif ($Run.Previewed[$position]) { 'preview' }
    }
    if (-not ($Run.Notified[$Index] -or $Run.Previewed[$Index])) { $turn.OwedSince = $Orch.OwedSince }
    $report = if ($step.schedule) { Invoke-ScheduledTurn $turn } else { Invoke-Turn $turn }
    try {
        if ($turn.Refreshed) { Update-Owed -Settle $step.ref }
        elseif (-not $turn.Changed -and $turn.Reached.Length) {
            # Nothing came of it, so nothing is owed on its account.
            foreach ($reached in $turn.Reached) { $Run.Notified.Remove($reached) }
            Update-Owed -Settle $turn.Recorded
        }
    } catch {
        $report.status = 'failed'
        if (-not $report.message) { $report.message = Format-Problem $_ }
    }
    if ($turn.Previewed) { $null = Find-Reached $Run $Index $Run.Previewed }
    $report
}

function Register-Change($Turn) {
    # Called before anything is changed: it records the refreshes that will be owed.
    $reached = @(Find-Reached $Turn.Run $Turn.Index $Turn.Run.Notified)
    $Turn.Reached += $reached
    $receivers = @(foreach ($index in $reached) {
        $receiver = $Turn.Run.Steps[$index]
        if ($receiver.refreshable -and -not $receiver.noop) { $receiver.ref }
    })
    $debts = @($receivers | Where-Object { -not $Orch.Owed.Contains($_) })
    Update-Owed -Add $receivers -Cause $Turn.Step.ref
    $Turn.Recorded += $debts
    $Turn.Run.ChangeCount++
}

function Find-Reached($Run, [int]$Index, [hashtable]$Seen) {
    # The steps that a step's refresh reaches, through relays, and that are not in $Seen yet.
    $pending = [Collections.Stack]::new()
    foreach ($next in $Run.Steps[$Index].notifies) { $pending.Push($next) }
    while ($pending.Count) {
        $current = $pending.Pop()
        if ($Seen[$current]) { continue }
        $Seen[$current] = $true
        $current
        if ($Run.Steps[$current].role -eq 'relay') { foreach ($next in $Run.Steps[$current].notifies) { $pending.Push($next) } }
    }
}

function Complete-Step($Run, [int]$Index, $Report) {
    $obstacle = if ($Report.status -eq 'failed') { "$($Run.Steps[$Index].ref) failed" } else { $Run.BlockedBy[$Index] }
    $Run.Steps[$Index]['went_well'] = -not $obstacle
    if ($Report) { Send-Message ($Report + @{ event = 'step'; step = $Index }) -Later:($Report.status -eq 'unchanged') }
    foreach ($dependent in $Run.Dependents[$Index]) {
        if ($obstacle -and -not $Run.BlockedBy.ContainsKey($dependent)) { $Run.BlockedBy[$dependent] = $obstacle }
        $Run.Unmet[$dependent]--
        if (-not $Run.Unmet[$dependent]) { Add-Ready $Run $dependent }
    }
}
