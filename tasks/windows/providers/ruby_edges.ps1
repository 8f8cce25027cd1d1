# Adding to the steps the relationships that only Ruby knows, as the Python runner's edges.py does.

function Add-Edges([object[]]$Steps, [object[]]$Edges) {
    # Each is a step, one that follows it, and whether a change refreshes that one.
    foreach ($edge in $Edges) {
        $first, $then, $refreshes = $edge
        if ($first -eq $then -or $Steps[$then]['after'] -contains $first -or $Steps[$first]['after'] -contains $then) { continue }
        $Steps[$then]['after'] += @($first)
        if ($refreshes) { $Steps[$first]['notifies'] += @($then) }
    }
    $cycle = @(Find-Cycle $Steps)
    if (-not $cycle.Length) { return }
    throw [IO.InvalidDataException]::new("there is a dependency cycle: $(Format-Cycle $Steps $cycle). " +
        'Some of these run after another automatically, as their Ruby type asks.')
}

function Add-GeneratedEdges([object[]]$Steps, [object[]]$Edges) {
    # A generated resource is applied in its parent's step, which therefore takes its edges.
    $kept = @($Edges | Where-Object { -not (Test-EdgeYields $Steps $_) })
    if (-not $kept.Length) { return }
    foreach ($edge in $kept) { if ($Steps[$edge.then]['after'] -notcontains $edge.first) { $Steps[$edge.then]['after'] += @($edge.first) } }
    $cycle = @(Find-Cycle $Steps)
    if (-not $cycle.Length) { return }
    $why = @($kept | Where-Object { $cycle -contains $_.first -and $cycle -contains $_.then })[0].why
    throw [IO.InvalidDataException]::new("$why. orch applies a generated resource in its parent's turn, " +
        "and that makes a dependency cycle: $(Format-Cycle $Steps $cycle)")
}

function New-Receivers([object[]]$Steps, [object[]]$Receivers, $Positions) {
    # Outputs a step for each generated resource that can be refreshed, to follow $Steps.
    $position = $Steps.Length
    foreach ($each in $Receivers) {
        $Steps[$each.step]['generated'] += @($position)
        foreach ($source in $each.sources) { $Steps[$source]['notifies'] += @($position) }
        $Positions[$each.ref] = $position++
        @{ role = 'filtered'; ref = $each.ref; refreshable = $true; noop = $Steps[$each.step]['noop'] }
    }
}

function Get-EdgeVerdict([object[]]$Steps, [int]$Current, $Edge) {
    # Of an edge of the step that is being taken.
    if (Test-EdgeYields $Steps $Edge) { return 'yields' }
    $isKept = if ($Edge.then -eq $Current) { $Steps[$Edge.first]['went_well'] } else { $null -eq $Steps[$Edge.then]['went_well'] }
    if ($isKept) { 'kept' } else { 'broken' }
}

function Test-EdgeYields([object[]]$Steps, $Edge) { $Edge.yields -and $Steps[$Edge.first]['after'] -contains $Edge.then }

function Find-Cycle([object[]]$Steps) {
    $unmet = Get-NeverReady $Steps
    if (-not $unmet.Count) { return }
    # Each of these waits for another, so walking backwards must come round.
    $walked, $index = [Collections.Generic.List[int]]::new(), @($unmet.Keys | Sort-Object)[0]
    while (-not $walked.Contains($index)) {
        $walked.Add($index)
        $index = @($Steps[$index]['after'] | Where-Object { $unmet.ContainsKey($_) })[0]
    }
    $walked[($walked.Count - 1)..$walked.IndexOf($index)]
}

function Format-Cycle([object[]]$Steps, [int[]]$Cycle) {
    $refs = @($Cycle | ForEach-Object { $Steps[$_]['ref'] } | Where-Object { $_ })
    $refs + $refs[0] -join ' => '
}

function Get-NeverReady([object[]]$Steps) {
    # A table of the steps that would wait for ever.
    $unmet, $dependents, $ready = @{}, @{}, [Collections.Queue]::new()
    for ($index = 0; $index -lt $Steps.Length; $index++) {
        foreach ($earlier in $Steps[$index]['after']) { $dependents[$earlier] += @($index); $unmet[$index]++ }
        if (-not $unmet[$index]) { $ready.Enqueue($index) }
    }
    while ($ready.Count) {
        foreach ($dependent in $dependents[$ready.Dequeue()]) {
            $unmet[$dependent]--
            if (-not $unmet[$dependent]) { $unmet.Remove($dependent); $ready.Enqueue($dependent) }
        }
    }
    $unmet
}
