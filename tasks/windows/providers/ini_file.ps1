# uses: text_lines
# Editing an INI file so that every line that is not meant stays as it is.
# The section '' is what comes before the first header. Of repeated keys the last counts.

# One section of a file. It has a part for each time that its header appears.
function Read-IniSection([string]$Text, $Params) {
    $separator = [regex]::Escape($Params['key_val_separator'].Trim())
    if (-not $separator) { $separator = '[ \t]' }
    $opening, $closing = [regex]::Escape($Params['section_prefix']), [regex]::Escape($Params['section_suffix'])
    $headerPattern = [regex]"^\ufeff?\s*$opening(.*?)$closing\s*(?:[#;].*)?$"
    $settingPattern = [regex]"^(\s*(\S.*?)[ \t]*$separator[ \t]*)(.*)"
    $lines = Split-Text $Text
    $parts = [Collections.Generic.List[object]]::new()
    $part = $null
    if ($Params['section'].Length -eq 0) {
        $part = @{ Header = -1; End = $lines.Count; Settings = [Collections.Generic.List[object]]::new() }
        $parts.Add($part)
    }
    for ($number = 0; $number -lt $lines.Count; $number++) {
        $line = $lines[$number].TrimEnd([char[]]"`r`n")
        if ($line -match '^\s*([#;]|$)') { continue }
        $header = $headerPattern.Match($line)
        if ($header.Success) {
            if ($part) { $part.End = $number }
            $part = $null
            if ($header.Groups[1].Value.Trim().Equals($Params['section'])) {
                $part = @{ Header = $number; End = $lines.Count; Settings = [Collections.Generic.List[object]]::new() }
                $parts.Add($part)
            }
        } elseif ($part -and ($setting = $settingPattern.Match($line)).Success) {
            $groups = $setting.Groups
            $part.Settings.Add(@{
                    Start = $groups[1].Value; Key = $groups[2].Value; Value = $groups[3].Value.Trim(); Number = $number
                })
        }
    }
    return @{ Lines = $lines; Parts = $parts; SettingPattern = $settingPattern; Newline = Get-Newline $Text }
}

function Find-IniSetting($Section, [string]$Key) {
    foreach ($part in $Section.Parts) {
        foreach ($setting in $part.Settings) { if ($setting.Key.Equals($Key)) { $setting } }
    }
}

# The value that a resource manages; $null if it is absent.
function Get-IniValue([string]$Text, $Params) {
    $section = Read-IniSection $Text $Params
    if ($null -eq $Params['setting']) {
        if ($section.Parts.Count) { return '' }
        return $null
    }
    $found = @(Find-IniSetting $section $Params['setting'])
    if ($found.Count -and $Params['repeated']) { return $found.Value -join "`n" }
    if ($found.Count) { return $found[-1].Value }
    return $null
}

function Add-IniLine($Section, [int]$After, [string]$Line) {
    $lines = $Section.Lines
    if ($After -ge 0 -and -not (Get-Ending $lines[$After])) { $lines[$After] += $Section.Newline }
    $lines.Insert($After + 1, $Line + $Section.Newline)
}

function Add-IniSection([string]$Text, $Params) {
    $section = Read-IniSection $Text $Params
    if ($section.Parts.Count) { return $Text }
    $lines = $section.Lines
    if ($lines.Count -and $lines[$lines.Count - 1].Trim()) { Add-IniLine $section ($lines.Count - 1) '' }
    Add-IniLine $section ($lines.Count - 1) ($Params['section_prefix'] + $Params['section'] + $Params['section_suffix'])
    return -join $lines
}

# The line to put a new key below: its commented-out example, or else the section's last text.
function Get-IniPlace($Section, $Part, [string]$Key) {
    $place = -1
    for ($number = [Math]::Max($Part.Header, 0); $number -lt $Part.End; $number++) {
        $line = $Section.Lines[$number].TrimStart()
        if ($line.Length -eq 0) { continue }
        $place = $number
        if ($line -notmatch '^[#;]') { continue }
        $example = $Section.SettingPattern.Match($line.TrimStart([char[]]'#;'))
        if ($example.Success -and $example.Groups[2].Value.Equals($Key)) { break }
    }
    return $place
}

function Set-IniValue([string]$Text, $Params) {
    $section = Read-IniSection (Add-IniSection $Text $Params) $Params
    $key, $value, $lines = $Params['setting'], ([string]$Params['value']).Split([char]10)[0], $section.Lines
    $found = @(Find-IniSetting $section $key)
    foreach ($setting in $found) {
        if ($setting.Value.Equals($value)) { continue }
        $lines[$setting.Number] = $setting.Start + $value + (Get-Ending $lines[$setting.Number])
    }
    if ($found.Count -eq 0) {
        $part = $section.Parts[$section.Parts.Count - 1]
        $width = $Params['indent_width']
        if ($null -eq $width) {
            $indents = foreach ($setting in $part.Settings) { $setting.Start.Length - $setting.Start.TrimStart().Length }
            $width = $indents | Sort-Object | Select-Object -First 1
        }
        $line = $Params['indent_char'] * [int]$width + $key + $Params['key_val_separator'] + $value
        Add-IniLine $section (Get-IniPlace $section $part $key) $line
    }
    if ($Params['repeated']) { return Set-IniValues (-join $lines) $Params }
    return -join $lines
}

function Remove-IniSetting([string]$Text, $Params) {
    $section = Read-IniSection $Text $Params
    foreach ($setting in Find-IniSetting $section $Params['setting']) { $section.Lines[$setting.Number] = '' }
    return -join $section.Lines
}

# Gives a key that is there one line for each of the values, where its last line is.
function Set-IniValues([string]$Text, $Params) {
    $section = Read-IniSection $Text $Params
    $found = @(Find-IniSetting $section $Params['setting'])
    $last = $found[-1]
    $ending = Get-Ending $section.Lines[$last.Number]
    foreach ($setting in $found) { $section.Lines[$setting.Number] = '' }
    $section.Lines[$last.Number] = (($Params['value'].Split([char]10) | ForEach-Object { $last.Start + $_ }) -join $section.Newline) + $ending
    return -join $section.Lines
}
