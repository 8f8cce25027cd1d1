# uses: text_lines
# uses: ini_file
# One setting, or one section's header, in an INI file.

function Test-Wanted($Value, $Params) {
    return $null -ne $Value -and (-not $Params.Contains('value') -or $Value.Equals($Params['value']))
}

function Edit-Ini([string]$Text, $Params) {
    $before = Get-IniValue $Text $Params
    if ($Params['ensure'] -eq 'absent') {
        if ($null -eq $before) { return $Text }
        return Remove-IniSetting $Text $Params
    }
    if (Test-Wanted $before $Params) { return $Text }
    if (-not $Params.Contains('setting')) { $edited = Add-IniSection $Text $Params }
    elseif ($Params['force_new_section_creation'] -or (Read-IniSection $Text $Params).Parts.Count) { $edited = Set-IniValue $Text $Params }
    else { return $Text }
    if (-not (Test-Wanted (Get-IniValue $edited $Params) $Params)) { throw "written to $($Params['path']), it would not read the same" }
    return $edited
}

function Format-Value([string]$Value, $ShowDiff) {
    if ($ShowDiff -is [string]) {
        return '{md5}' + (ConvertTo-Hex ([Security.Cryptography.MD5]::Create().ComputeHash([Text.Encoding]::UTF8.GetBytes($Value))))
    }
    if ($ShowDiff) { return $Value.Replace("`n", ', ') }
    return '[redacted]'
}

function Get-IniChange($Params) {
    $path = $Params['path']
    $folder = [IO.Path]::GetDirectoryName($path)
    if (-not [IO.Directory]::Exists($folder)) {
        if ($Params['ensure'] -eq 'absent') { return }
        throw (New-Unusable "the directory $folder does not exist")
    }
    $change = Edit-Text $path ${function:Edit-Ini} $Params
    if (-not $change) { return }
    $before = Get-IniValue (Read-Text $path) $Params
    if ($null -eq $before) { $change.Before, $change.After = 'absent', 'present' }
    elseif ($Params['ensure'] -eq 'absent') { $change.Before, $change.After = 'present', 'absent' }
    else {
        $change.Attribute, $change.QuotesContent = 'value', $true
        $change.Before = Format-Value $before $Params['show_diff']
        $change.After = Format-Value $Params['value'] $Params['show_diff']
    }
    if ($Params['show_diff'] -is [string]) { $change.Diff = $null }
    $change
}

function Get-Changes($Resource) {
    if ($Resource.Sensitive) { $Resource.Place = Resolve-Link $Resource.Params['path'] }
    if (-not $Resource.Params['refreshonly']) { Get-IniChange $Resource.Params }
}

function Get-Refresh($Resource) { Get-IniChange $Resource.Params }
