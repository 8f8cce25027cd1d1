# Adding the automatic relationships that Ruby types name to the steps, as the Python runner's edges.py does.

function Add-Edges([object[]]$Steps, [object[]]$Edges) {
    # Each is a step, one that follows it, and whether a change refreshes that one.
    foreach ($edge in $Edges) {
        $first, $then, $refreshes = $edge
        if ($first -eq $then -or $Steps[$then]['after'] -contains $first -or $Steps[$first]['after'] -contains $then) { continue }
        $Steps[$then]['after'] += @($first)
        if ($refreshes) { $Steps[$first]['notifies'] += @($then) }
    }
    $unmet = Get-NeverReady $Steps
    if (-not $unmet.Count) { return }
    # Each of these waits for another, so walking backwards must come round.
    $walked, $index = [Collections.Generic.List[int]]::new(), @($unmet.Keys | Sort-Object)[0]
    while (-not $walked.Contains($index)) {
        $walked.Add($index)
        $index = @($Steps[$index]['after'] | Where-Object { $unmet.ContainsKey($_) })[0]
    }
    $refs = @($walked[($walked.Count - 1)..$walked.IndexOf($index)] | ForEach-Object { $Steps[$_]['ref'] } | Where-Object { $_ })
    throw [IO.InvalidDataException]::new("there is a dependency cycle: $($refs + $refs[0] -join ' => '). " +
        'Some of these run after another automatically, as their Ruby type asks.')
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
