# uses: file_found
# uses: file_permissions
# uses: file_download
# uses: file_sources
# uses: file_entry
# A file whose content may have parts that only the target can read.
# orchestrator/catalog/types/concat_file.py describes the step.

function Join-Parts($Resource) {
    $joined = [IO.MemoryStream]::new()
    foreach ($part in $Resource.Params['parts']) {
        $source = Select-Source $Resource $part $true
        if ($source.Kind -ne 'file') { throw "the source of $($part['fragment']) is not a file" }
        $bytes = Read-Source $source
        $joined.Write($bytes, 0, $bytes.Length)
        if ($part['newline'] -and ($bytes.Length -eq 0 -or $bytes[-1] -ne 10)) {
            $joined.Write([Text.Encoding]::ASCII.GetBytes($part['newline']), 0, $part['newline'].Length)
        }
    }
    return New-HeldSource $joined.ToArray()
}

function Get-Changes($Resource) {
    $params = $Resource.Params
    if ($Resource.Sensitive) { $Resource.Place = Resolve-Link $params['path'] }
    $found, $source = (Find-Entry $params['path']), $null
    if ($params['ensure'] -ne 'absent' -and ($params['absent_if_empty'] -or -not (Test-KeepsContent $params $found))) {
        $source = if ($params.Contains('parts')) { Join-Parts $Resource } else { Select-Source $Resource $params }
        if ($params['absent_if_empty'] -and -not $source.Size) { return Get-EntryChanges $Resource $found 'absent' $null }
        Assert-Folder $Resource $found
    }
    Get-EntryChanges $Resource $found $params['ensure'] $source
}
