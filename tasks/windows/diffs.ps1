# Showing how a file's content would change.

$LargestDiffed = 1MB
# Past this many pairs of lines, the shortest diff would take too long to find.
$MostCompared = 250000

function Split-Lines([byte[]]$Bytes) {
    if ($null -eq $Bytes) { return , [string[]]@() }
    $text = [IO.StreamReader]::new([IO.MemoryStream]::new($Bytes)).ReadToEnd()
    , [string[]]@([regex]::Matches($text, '[^\n]*\n|[^\n]+') | ForEach-Object { $_.Value })
}

function Get-LinePlaces([string[]]$Lines, [int]$Start, [int]$Count) {
    $places = [Collections.Generic.Dictionary[string, Collections.Generic.Queue[int]]]::new()
    for ($at = 0; $at -lt $Count; $at++) {
        $line = $Lines[$Start + $at]
        if (-not $places.ContainsKey($line)) { $places[$line] = [Collections.Generic.Queue[int]]::new() }
        $places[$line].Enqueue($at)
    }
    , $places
}

function Compare-Lines([string[]]$Old, [string[]]$New) {
    # Every line of both, each behind ' ', '-' or '+'.
    $start = 0
    $oldEnd, $newEnd = $Old.Length, $New.Length
    while ($start -lt $oldEnd -and $start -lt $newEnd -and $Old[$start].Equals($New[$start])) { ' ' + $Old[$start++] }
    while ($oldEnd -gt $start -and $newEnd -gt $start -and $Old[$oldEnd - 1].Equals($New[$newEnd - 1])) { $oldEnd--; $newEnd-- }
    $rows, $columns = ($oldEnd - $start), ($newEnd - $start)
    $i = $j = 0
    if ([long]$rows * $columns -le $MostCompared) {
        # The length of the longest common subsequence of each pair of tails.
        $width = $columns + 1
        $common = [int[]]::new(($rows + 1) * $width)
        for ($row = $rows - 1; $row -ge 0; $row--) {
            for ($column = $columns - 1; $column -ge 0; $column--) {
                $at = $row * $width + $column
                if ($Old[$start + $row].Equals($New[$start + $column])) { $common[$at] = $common[$at + $width + 1] + 1 }
                else { $common[$at] = [Math]::Max($common[$at + $width], $common[$at + 1]) }
            }
        }
        while ($i -lt $rows -and $j -lt $columns) {
            $at = $i * $width + $j
            if ($Old[$start + $i].Equals($New[$start + $j])) { ' ' + $Old[$start + $i++]; $j++ }
            elseif ($common[$at + $width] -ge $common[$at + 1]) { '-' + $Old[$start + $i++] }
            else { '+' + $New[$start + $j++] }
        }
    }
    else {
        # Of two lines that differ, the one whose next copy on the other side is nearer is kept.
        $inOld, $inNew = (Get-LinePlaces $Old $start $rows), (Get-LinePlaces $New $start $columns)
        while ($i -lt $rows -and $j -lt $columns) {
            $was, $is = $Old[$start + $i], $New[$start + $j]
            $isSame = $was.Equals($is)
            $isGone = -not ($inNew.ContainsKey($was) -and $inNew[$was].Count)
            if (-not ($isSame -or $isGone) -and $inOld.ContainsKey($is) -and $inOld[$is].Count) {
                $isGone = $inOld[$is].Peek() - $i -le $inNew[$was].Peek() - $j
            }
            if ($isSame) { ' ' + $was } elseif ($isGone) { '-' + $was } else { '+' + $is }
            if ($isSame -or $isGone) { $i = $inOld[$was].Dequeue() + 1 }
            if (-not $isGone) { $j = $inNew[$is].Dequeue() + 1 }
        }
    }
    while ($i -lt $rows) { '-' + $Old[$start + $i++] }
    while ($j -lt $columns) { '+' + $New[$start + $j++] }
    while ($oldEnd -lt $Old.Length) { ' ' + $Old[$oldEnd++] }
}

function Format-Diff([string]$Path, [byte[]]$Old, [byte[]]$New, [int]$Context = 3) {
    if ([Math]::Max($Old.Length, $New.Length) -gt $LargestDiffed) { return "(too large to compare)`n" }
    $oldLines, $newLines = (Split-Lines $Old), (Split-Lines $New)
    if ((-join ($oldLines + $newLines)).IndexOf([char]0) -ge 0) { return "(binary content differs)`n" }
    $lines = @(Compare-Lines $oldLines $newLines)
    $shown = [bool[]]::new($lines.Length + 1)
    for ($at = 0; $at -lt $lines.Length; $at++) {
        if ($lines[$at][0] -eq ' ') { continue }
        foreach ($near in [Math]::Max(0, $at - $Context)..[Math]::Min($lines.Length - 1, $at + $Context)) { $shown[$near] = $true }
    }
    $diff = [Text.StringBuilder]::new("--- $Path`n+++ $Path`n")
    $hunk = [Text.StringBuilder]::new()
    $oldAt = $newAt = 0
    for ($at = 0; $at -lt $lines.Length; $at++) {
        $line = $lines[$at]
        if (-not $hunk.Length) { $oldFrom, $newFrom = $oldAt, $newAt }
        if ($line[0] -ne '+') { $oldAt++ }
        if ($line[0] -ne '-') { $newAt++ }
        if (-not $shown[$at]) { continue }
        [void]$hunk.Append($line)
        if ($line[-1] -ne "`n") { [void]$hunk.Append("`n\ No newline at end of file`n") }
        if (-not $shown[$at + 1]) {
            $oldRange = "$($oldFrom + ($oldAt -gt $oldFrom)),$($oldAt - $oldFrom)"
            $newRange = "$($newFrom + ($newAt -gt $newFrom)),$($newAt - $newFrom)"
            [void]$diff.Append("@@ -$oldRange +$newRange @@`n$hunk")
            [void]$hunk.Clear()
        }
    }
    $diff.ToString()
}
