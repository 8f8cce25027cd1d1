# Comparing Chocolatey's versions, in which 1.2 is 1.2.0 and 1.2-beta comes before both.

function Compare-Version([string]$Left, [string]$Right) {
    # Outputs -1, 0 or 1.
    $leftRelease, $leftLabel = ($Left -replace '\+.*') -split '-', 2
    $rightRelease, $rightLabel = ($Right -replace '\+.*') -split '-', 2
    $order = Compare-Parts $leftRelease $rightRelease
    if ($order -or -not ($leftLabel -or $rightLabel)) { return $order }
    if (-not $leftLabel) { 1 } elseif (-not $rightLabel) { -1 } else { Compare-Parts $leftLabel $rightLabel }
}

function Compare-Parts([string]$Left, [string]$Right) {
    $ours, $theirs = @([regex]::Matches($Left, '\d+|[a-zA-Z]+')), @([regex]::Matches($Right, '\d+|[a-zA-Z]+'))
    for ($at = 0; $at -lt [Math]::Max($ours.Length, $theirs.Length); $at++) {
        $one, $other = foreach ($part in "$($ours[$at])", "$($theirs[$at])") { if ($part -match '\A\d*\z') { $part.PadLeft(30, '0') } else { $part } }
        $order = [string]::Compare($one, $other, [StringComparison]::OrdinalIgnoreCase)
        if ($order) { return [Math]::Sign($order) }
    }
    0
}

function Test-Version([string]$Version, [string]$Wanted) {
    # $Wanted is a version, or bounds such as '>=1.2 <2'.
    foreach ($bound in [regex]::Matches($Wanted, '([<>=]*) *([^\s<>=]+)')) {
        $sign = ('<', '=', '>')[(Compare-Version $Version $bound.Groups[2].Value) + 1]
        $allowed = if ($bound.Groups[1].Value) { $bound.Groups[1].Value } else { '=' }
        if (-not $allowed.Contains($sign)) { return $false }
    }
    $true
}
