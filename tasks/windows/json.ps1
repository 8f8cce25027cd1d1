# JSON that means the same in PowerShell 5.1 and 7. The built-in cmdlets do not: they differ over
# keys that are empty or equal but for case, strings that look like dates, depth and size.

$JsonToken = [regex]'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}]|[^\s\[\]{},:"]+'
$JsonUnsafe = [regex]'[^ !#-\[\]-~]'
$JsonEscape = [Text.RegularExpressions.MatchEvaluator] { param($m) '\u{0:x4}' -f [int]$m.Value[0] }
$Invariant = [Globalization.CultureInfo]::InvariantCulture

function New-Map {
    # Ordered, and with keys that differ by case kept apart.
    , [Collections.Specialized.OrderedDictionary]::new([StringComparer]::Ordinal)
}

function Read-Json([string]$Text) {
    $outer = [Collections.Stack]::new()
    $open = [Collections.ArrayList]::new()
    foreach ($match in $JsonToken.Matches($Text)) {
        $token = $match.Value
        $first = [int]$token[0]
        if ($first -eq 34) {
            $value = [regex]::Unescape($token.Substring(1, $token.Length - 2))
        } elseif ($first -eq 91 -or $first -eq 123) {
            $outer.Push($open)
            $open = [Collections.ArrayList]::new()
            continue
        } elseif ($first -eq 93) {
            $value = $open.ToArray()
            $open = $outer.Pop()
        } elseif ($first -eq 125) {
            $value = [Collections.Specialized.OrderedDictionary]::new([StringComparer]::Ordinal)
            for ($at = 0; $at -lt $open.Count; $at += 2) { $value.Add($open[$at], $open[$at + 1]) }
            $open = $outer.Pop()
        } elseif ($token -eq 'null') { $value = $null
        } elseif ($token -eq 'true') { $value = $true
        } elseif ($token -eq 'false') { $value = $false
        } elseif ($token -match '^-?\d{1,9}$') { $value = [int]$token
        } elseif ($token -match '^-?\d{1,18}$') { $value = [long]$token
        } elseif ($token -match '^-?\d+$') { $value = [decimal]$token
        } else { $value = [double]::Parse($token, $Invariant) }
        [void]$open.Add($value)
    }
    if ($outer.Count -or $open.Count -ne 1) { throw 'this is not JSON' }
    , $open[0]
}

function Format-Json($Value) {
    if ($null -eq $Value) { return 'null' }
    if ($Value -is [bool]) { return "$Value".ToLowerInvariant() }
    if ($Value -is [Collections.IDictionary]) {
        $pairs = foreach ($pair in $Value.GetEnumerator()) {
            (Format-Json ([string]$pair.Key)) + ':' + (Format-Json $pair.Value)
        }
        return '{' + ($pairs -join ',') + '}'
    }
    if ($Value -is [Collections.IEnumerable] -and $Value -isnot [string]) {
        $items = foreach ($item in $Value) { Format-Json $item }
        return '[' + ($items -join ',') + ']'
    }
    if ($Value -is [double]) { return $Value.ToString('R', $Invariant) -replace '\A-?\d+\z', '$0.0' }
    if ($Value -is [decimal] -or ($Value.GetType().IsPrimitive -and $Value -isnot [char])) {
        return $Value.ToString($Invariant)
    }
    '"' + $JsonUnsafe.Replace([string]$Value, $JsonEscape) + '"'
}
