# Editing a file as lines of text, and giving back its own encoding and byte order mark.
# Text is compared with .Equals and patterns throughout: even -ceq and EndsWith follow a culture's
# rules, to which some characters are invisible.

# Lines with their endings. Only a line feed ends one.
function Split-Text([string]$Text) {
    $lines = [Collections.Generic.List[string]]::new([regex]::Split($Text, '(?<=\n)'))
    if ($lines[$lines.Count - 1].Length -eq 0) { $lines.RemoveAt($lines.Count - 1) }
    return , $lines
}

function Get-Ending([string]$Line) {
    return [regex]::Match($Line, '\r?\n\z').Value
}

# The ending for new lines: that of the first line, or else Windows' own.
function Get-Newline([string]$Text) {
    $first = [regex]::Match($Text, '\r?\n')
    if ($first.Success) { return $first.Value }
    return "`r`n"
}

function Get-StrictEncoding([int]$CodePage) {
    return [Text.Encoding]::GetEncoding(
        $CodePage, [Text.EncoderFallback]::ExceptionFallback, [Text.DecoderFallback]::ExceptionFallback)
}

function Get-AnsiCodePage {
    $key = 'HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Nls\CodePage'
    return [int][Microsoft.Win32.Registry]::GetValue($key, 'ACP', '1252')
}

# Gives Text, and the Mark and Encoding that turn it into the same bytes again.
function ConvertTo-Document([string]$Path, [byte[]]$Data, [int]$CodePage = 65001) {
    if ($null -eq $Data) { $Data = [byte[]]::new(0) }
    $mark = [byte[]]::new(0)
    $start = if ($Data.Length) { [BitConverter]::ToString($Data, 0, [Math]::Min(3, $Data.Length)) } else { '' }
    foreach ($known in @('^EF-BB-BF', 65001), @('^FF-FE', 1200), @('^FE-FF', 1201)) {
        if ($start -match $known[0]) {
            $CodePage = $known[1]
            $mark = [Text.Encoding]::GetEncoding($CodePage).GetPreamble()
        }
    }
    # Latin-1 gives any bytes back. As the last resort it can take ASCII only.
    $pages = @($CodePage)
    if ($CodePage -eq 65001 -and $mark.Length -eq 0) { $pages += Get-AnsiCodePage }
    if ($CodePage -notin 1200, 1201) { $pages += 28591 }
    foreach ($page in $pages) {
        $encoding = Get-StrictEncoding $page
        try {
            $text = $encoding.GetString($Data, $mark.Length, $Data.Length - $mark.Length)
            $again = [Convert]::ToBase64String($encoding.GetBytes($text))
        } catch [Text.DecoderFallbackException], [Text.EncoderFallbackException] { continue }
        if ($again.Equals([Convert]::ToBase64String($Data, $mark.Length, $Data.Length - $mark.Length))) {
            $isOpaque = $page -eq 28591 -and $CodePage -ne 28591
            return @{ Path = $Path; Text = $text; Mark = $mark; Encoding = $encoding; IsOpaque = $isOpaque }
        }
    }
    throw "$Path cannot be edited as $($encoding.WebName) without loss"
}

function ConvertFrom-Document($Document, [string]$Text) {
    $encoding = $Document.Encoding
    $loss = "$($Document.Path) cannot be edited as $($encoding.WebName) without loss"
    if ($Document.IsOpaque) {
        $oldLines = [Collections.Generic.HashSet[string]]::new([regex]::Split($Document.Text, '\r?\n'))
        foreach ($line in [regex]::Split($Text, '\r?\n')) {
            if ($line -cmatch '[^\x00-\x7f]' -and -not $oldLines.Contains($line)) {
                throw "$($Document.Path) has bytes that are not valid in its encoding, so only ASCII can be written to it"
            }
        }
    }
    try { $body = $encoding.GetBytes($Text) } catch [Text.EncoderFallbackException] { throw $loss }
    $data = [byte[]]::new($Document.Mark.Length + $body.Length)
    $Document.Mark.CopyTo($data, 0)
    $body.CopyTo($data, $Document.Mark.Length)
    return , $data
}

# The change that `& $Edit $Text $Params` makes to the file, if any.
function Edit-Text([string]$Path, [scriptblock]$Edit, $Params, [int]$CodePage = 65001) {
    $transform = {
        param($bytes, $job)
        $document = ConvertTo-Document $job.Path $bytes $job.CodePage
        $edited = [string](& $job.Edit $document.Text $job.Params)
        if (-not $edited.Equals($document.Text)) { ConvertFrom-Document $document $edited }
    }
    Edit-File $Path $transform @{ Path = $Path; Edit = $Edit; Params = $Params; CodePage = $CodePage } 'ensure'
}

function Read-Text([string]$Path) {
    return (ConvertTo-Document $Path (Read-File $Path)).Text
}
