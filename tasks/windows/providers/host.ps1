# uses: text_lines
# One line of a hosts file.

$HostFields = 'ip', 'host_aliases', 'comment'

# The name's lines, best first: `localhost` has one for each family of addresses.
function Find-HostEntries([string]$Text, $Params) {
    $name, $ip = [regex]::Escape($Params['name']), $Params['ip']
    $pattern = "(?m)^[ \t\r]*([^ \t\r\n#]+)[ \t\r]+$name(?![^ \t\r\n#])([^#\n]*)#?(.*)\n?"
    $entries = foreach ($line in [regex]::Matches($Text, $pattern)) {
        $address = $line.Groups[1].Value
        @{
            Line = $line; ip = $address; comment = $line.Groups[3].Value.Trim([char[]]" `t`r")
            host_aliases = @([regex]::Matches($line.Groups[2].Value, '[^ \t\r]+') | ForEach-Object { $_.Value })
            Rank = if ($ip) { [int](-not $address.Equals($ip)) + [int]($address.Contains(':') -ne $ip.Contains(':')) } else { 0 }
        }
    }
    $entries | Sort-Object { $_.Rank }, { $_.Line.Index }
}

function Find-Differing($Entry, $Params) {
    $HostFields | Where-Object { $Params.Contains($_) -and -not ($Entry[$_] -join ' ').Equals($Params[$_] -join ' ') }
}

function Format-HostLine($Entry, $Params) {
    $fields = @{}
    foreach ($name in $HostFields) { $fields[$name] = if ($Params.Contains($name)) { $Params[$name] } else { $Entry[$name] } }
    $comment = if ($fields.comment) { '# ' + $fields.comment }
    return ($fields.ip, $Params['name'], ($fields.host_aliases -join ' '), $comment | Where-Object { $_ }) -join "`t"
}

function Edit-Hosts([string]$Text, $Params) {
    $entries = @(Find-HostEntries $Text $Params)
    if ($entries.Length -eq 0) {
        if ($Params['ensure'] -ne 'present') { return $Text }
        $newline = Get-Newline $Text
        if ($Text -match '[^\n]\z') { $Text += $newline }
        return $Text + (Format-HostLine @{} $Params) + $newline
    }
    if ($Params['ensure'] -eq 'absent') {
        foreach ($line in $entries.Line | Sort-Object Index -Descending) { $Text = $Text.Remove($line.Index, $line.Length) }
        return $Text
    }
    if (-not (Find-Differing $entries[0] $Params)) { return $Text }
    $line = $entries[0].Line
    $length = $line.Value.TrimEnd([char[]]"`r`n").Length
    return $Text.Remove($line.Index, $length).Insert($line.Index, (Format-HostLine $entries[0] $Params))
}

function Format-Field($Value) {
    $text = $Value -join ', '
    if ($text) { $text } else { 'absent' }
}

function Get-Changes($Resource) {
    $params = $Resource.Params
    $path = if ($params['target']) { $params['target'] } else { "$env:SystemRoot\System32\drivers\etc\hosts" }
    $change = Edit-Text $path ${function:Edit-Hosts} $params
    if (-not $change) { return }
    if (-not [IO.Directory]::Exists([IO.Path]::GetDirectoryName($path))) { throw (New-Unusable "the folder of $path does not exist") }
    $entry = Find-HostEntries (Read-Text $path) $params | Select-Object -First 1
    if (-not $entry -or $params['ensure'] -eq 'absent') {
        if (-not $entry -and -not $params['ip']) { throw "'ip' is needed to add it to $path" }
        $change.Before = if ($entry) { 'present' } else { 'absent' }
        $change.After = $params['ensure']
        return $change
    }
    # The first change writes it all, so a line is never half new.
    foreach ($name in Find-Differing $entry $params) {
        $change.Attribute, $change.Before, $change.After = $name, (Format-Field $entry[$name]), (Format-Field $params[$name])
        $change.QuotesContent = $true
        $change
        $change = New-Change -Apply {} -Path $path
    }
}
