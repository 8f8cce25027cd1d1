# The refreshes that are owed, in the Python runner's format.

function Import-Owed {
    $advice = 'It lists refreshes that are still owed: make them by hand, then remove it.'
    $Orch.Owed = Read-StateRecord 'owed.json' 'owed' ([Collections.IDictionary]) $advice
    if ($null -eq $Orch.Owed) { $Orch.Owed = New-Map }
    $Orch.OwedByEarlierRuns = @($Orch.Owed.get_Keys())
    # The file is written before every change that calls for a refresh, so no cause is much later.
    $file = [IO.FileInfo]::new([IO.Path]::Combine($Orch.StateFolder, 'owed.json'))
    $Orch.OwedSince = if ($file.Exists) { $file.LastWriteTimeUtc } else { [DateTime]::UtcNow }
    Send-Message @{ event = 'owed'; added = $Orch.Owed; settled = @() } -Later
}

function Update-Owed([string[]]$Add = @(), [string]$Cause, [string[]]$Settle = @()) {
    # A debt that is there already keeps its first cause.
    $settled = @($Settle | Where-Object { $Orch.Owed.Contains($_) })
    if (-not $Add -and -not $settled) { return }
    $added, $owed = (New-Map), (New-Map)
    foreach ($pair in $Orch.Owed.GetEnumerator()) { $owed[$pair.Key] = $pair.Value }
    foreach ($receiver in $Add) { if (-not $owed.Contains($receiver)) { $added[$receiver] = $owed[$receiver] = $Cause } }
    foreach ($receiver in $settled) { $owed.Remove($receiver) }
    try { Write-StateRecord 'owed.json' 'owed' $owed }
    catch { throw "cannot record which refreshes are owed: $(Format-Problem $_)" }
    $Orch.Owed = $owed
    Send-Message @{ event = 'owed'; added = $added; settled = $settled } -Later
}
