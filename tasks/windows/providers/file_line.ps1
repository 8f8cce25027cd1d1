# uses: text_lines
# One line, or one run of lines, in a file. `match` and `after` come translated for .NET.

# The numbers of the lines that are `line` already.
function Find-Copies([string]$Text, [string[]]$Wanted, [int]$LineCount) {
    $copies = [Collections.Generic.HashSet[int]]::new()
    $bodies = [regex]::Split($Text, '\r?\n')
    for ($start = 0; $start -le $LineCount - $Wanted.Length; $start++) {
        $same = 0
        while ($same -lt $Wanted.Length -and $bodies[$start + $same].Equals($Wanted[$same])) { $same++ }
        if ($same -eq $Wanted.Length) { foreach ($number in $start..($start + $same - 1)) { [void]$copies.Add($number) } }
    }
    return , $copies
}

function Find-Matching($Lines, $Pattern) {
    if ($null -eq $Pattern) { return }
    $regex = [regex]::new($Pattern, 'Multiline, CultureInvariant')
    for ($number = 0; $number -lt $Lines.Count; $number++) {
        # `$` is to match before CRLF too.
        if ($regex.IsMatch($Lines[$number]) -or $regex.IsMatch($Lines[$number].Replace("`r`n", "`n"))) { $number }
    }
}

function Assert-Permitted($Params, [string]$Attribute, [int[]]$Numbers) {
    if ($Numbers.Length -gt 1 -and -not $Params['multiple']) {
        throw ('`{0}` matches {1} lines of {2}, first {3} and {4}: narrow it, or set `multiple => true`' -f
            $Attribute, $Numbers.Length, $Params['path'], ($Numbers[0] + 1), ($Numbers[1] + 1))
    }
}

function Add-Lines($Lines, [string[]]$Wanted, [string]$Newline, $Params) {
    $anchors = @(Find-Matching $Lines $Params['after'])
    if ($Params.Contains('match')) { $anchors = @($anchors | Select-Object -First 1) }
    Assert-Permitted $Params 'after' $anchors
    if ($Lines.Count -eq 0) { $Lines.Add('') }
    if ($anchors.Length -eq 0) { $anchors = @($Lines.Count - 1) }
    foreach ($number in $anchors) {
        $ending = Get-Ending $Lines[$number]
        if (-not $ending) {
            $ending = $Newline
            if ($Lines[$number].Length) { $Lines[$number] += $ending }
        }
        $Lines[$number] += ($Wanted -join $ending) + $ending
    }
}

function Edit-Lines([string]$Text, $Params) {
    $lines, $newline = (Split-Text $Text), (Get-Newline $Text)
    $wanted = ([string]$Params['line']).Split([char]10)
    $copies = Find-Copies $Text $wanted $lines.Count
    if ($Params['ensure'] -eq 'absent') {
        $doomed = $copies
        if ($Params['match_for_absence'] -and $Params.Contains('match')) {
            $doomed = @(Find-Matching $lines $Params['match'])
            Assert-Permitted $Params 'match' $doomed
        }
        foreach ($number in $doomed) { $lines[$number] = '' }
        return -join $lines
    }
    if ($copies.Count -and -not $Params['replace_all_matches_not_matching_line']) { return $Text }
    $matching = @(Find-Matching $lines $Params['match'] | Where-Object { -not $copies.Contains($_) })
    if ($matching.Length -and $Params['replace']) {
        Assert-Permitted $Params 'match' $matching
        foreach ($number in $matching) {
            $ending = Get-Ending $lines[$number]
            $between = if ($ending) { $ending } else { $newline }
            # An empty line without an ending would be no line at all.
            if ($wanted[-1].Length -eq 0) { $ending = $between }
            $lines[$number] = ($wanted -join $between) + $ending
        }
    } elseif ($matching.Length + $copies.Count -eq 0 -and ($Params['append_on_no_match'] -or -not $Params.Contains('match'))) {
        Add-Lines $lines $wanted $newline $Params
    }
    return -join $lines
}

function Get-Changes($Resource) {
    $params = $Resource.Params
    if ($Resource.Sensitive) { $Resource.Place = Resolve-Link $params['path'] }
    if ($null -eq (Read-File $params['path'])) { throw (New-Unusable "the file $($params['path']) does not exist") }
    $change = Edit-Text $params['path'] ${function:Edit-Lines} $params $params['code_page']
    if (-not $change) { return }
    $change.Before = if ($params['ensure'] -eq 'present') { 'absent' } else { 'present' }
    $change.After = $params['ensure']
    $change
}
