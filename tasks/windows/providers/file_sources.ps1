# Where content comes from. A source has a Kind, a Size unless that is unknown, and one of:
#
#   Content   a reference to what the controller has     Bytes    in memory
#   Found     on the target's own disk                   Url      a large body on a web server
#   Entries   a directory that the controller described  Merged   directories, of which the first wins

$LargestHeld = 1MB

function New-HeldSource([byte[]]$Bytes) { return @{ Kind = 'file'; Size = $Bytes.Length; Bytes = $Bytes } }

function New-SentSource($Node) {
    if ($Node['kind'] -eq 'directory') { return @{ Kind = 'directory'; Entries = $Node['entries'] } }
    return @{ Kind = 'file'; Size = $Node['content']['size']; Content = $Node['content'] }
}

function New-LocalSource($Found) {
    if ($Found.Kind -eq 'link') {
        throw "the source $($Found.Path) is a link, which orch does not make on Windows: set ``links => follow``"
    }
    return @{ Kind = $Found.Kind; Size = $Found.Size; Found = $Found }
}

# Nothing if the server does not have it.
function New-WebSource($Resource, [uri]$Url, [string]$Name) {
    $answer = Open-Url $Url
    if ($answer.IsMissing) { return }
    if ($answer.Problem) {
        $problem = "cannot fetch ${Name}: $($answer.Problem)"
        # The run may be about to start that server, or to trust its certificate.
        if ($Resource.Noop -and $Orch.Previewed.Count) { throw (New-Unusable $problem) }
        throw $problem
    }
    $response = $answer.Response
    $source = @{ Kind = 'file'; Url = $Url; Name = $Name; Modified = $response.Headers['Last-Modified'] }
    if ($response.ContentLength -ge 0) { $source.Size = $response.ContentLength }
    if ($null -ne $source.Size -and $source.Size -le $LargestHeld) {
        $body = [IO.MemoryStream]::new()
        Copy-Response $response $body $Name
        $source.Bytes = $body.ToArray()
    } else {
        $source.Sha256 = $response.Headers['X-Checksum-Sha256']
        $response.Close()
    }
    return $source
}

function Merge-Sources([object[]]$Sources) {
    if ($Sources.Length -eq 1 -or $Sources[0].Kind -ne 'directory') { return $Sources[0] }
    return @{ Kind = 'directory'; Merged = @($Sources | Where-Object { $_.Kind -eq 'directory' }) }
}

# What $Params, a step or a part of one, is to be a copy of, if anything.
function Select-Source($Resource, $Params, [bool]$Follow) {
    if ($Params.Contains('content')) { return New-SentSource $Params }
    if (-not $Params.Contains('sources')) { return }
    $isSecret = 'source' -in $Resource.Sensitive
    $usable, $missing = @(), @()
    foreach ($node in $Params['sources']) {
        if ($node['kind'] -eq 'url') {
            $name = if ($isSecret) { 'its source' } else { Get-UrlName $node['url'] }
            $source = New-WebSource $Resource $node['url'] $name
        } elseif ($node['kind'] -eq 'local') {
            $name = $node['path']
            $found = Find-Entry $name $Follow
            $source = if ($found.Kind -ne 'absent') { New-LocalSource $found }
        } else { $source = New-SentSource $node }
        if (-not $source) {
            $missing += if ($isSecret) { '[redacted]' } else { $name }
            continue
        }
        $usable += $source
        if ($Params['sourceselect'] -ne 'all' -or $usable[0].Kind -ne 'directory') { break }
    }
    if ($usable.Length -eq 0) { throw (New-Unusable "no source was found at $($missing -join ' or ')") }
    return Merge-Sources $usable
}

# A directory's sources by name, in any letter case, less those that `ignore` names.
function Get-SourceEntries($Source, [regex]$Ignored) {
    $entries = [Collections.Generic.SortedDictionary[string, object]]::new([StringComparer]::OrdinalIgnoreCase)
    if ($Source.Merged) {
        foreach ($directory in $Source.Merged) {
            foreach ($pair in (Get-SourceEntries $directory $Ignored).GetEnumerator()) {
                $entries[$pair.Key] = if ($entries.ContainsKey($pair.Key)) { Merge-Sources $entries[$pair.Key], $pair.Value } else { $pair.Value }
            }
        }
    } elseif ($Source.Found) {
        foreach ($name in Get-ChildNames $Source.Found) {
            if (-not $Ignored.IsMatch($name)) { $entries[$name] = New-LocalSource (Find-Child $Source.Found $name $Source.Found.Follow) }
        }
    } elseif ($null -ne $Source.Entries) {
        foreach ($pair in $Source.Entries.GetEnumerator()) { $entries[$pair.Key] = New-SentSource $pair.Value }
    }
    return , $entries
}

function Copy-Source($Source, [IO.Stream]$Into) {
    if ($Source.Content) { Write-Content $Source.Content $Into }
    elseif ($null -ne $Source.Bytes) { $Into.Write($Source.Bytes, 0, $Source.Bytes.Length) }
    elseif ($Source.Found) {
        $stream = Open-Shared $Source.Found.Path
        try { $stream.CopyTo($Into) } finally { $stream.Dispose() }
    } else {
        $answer = Open-Url $Source.Url
        if ($answer.Problem) { throw "cannot fetch $($Source.Name): $($answer.Problem)" }
        Copy-Response $answer.Response $Into $Source.Name
    }
}

function Read-Source($Source) {
    $buffer = [IO.MemoryStream]::new()
    Copy-Source $Source $buffer
    return , $buffer.ToArray()
}

# What Write-File takes. The caller disposes of a stream.
function Open-Source($Source) {
    if ($Source.Content) { return $Source.Content }
    if ($null -ne $Source.Bytes) { return , $Source.Bytes }
    if ($Source.Found) { return Open-Shared $Source.Found.Path }
    $path = [IO.Path]::Combine($Orch.StateFolder, 'download')
    $spool = [IO.FileStream]::new($path, [IO.FileMode]::Create, [IO.FileAccess]::ReadWrite, [IO.FileShare]::None, 65536, [IO.FileOptions]::DeleteOnClose)
    try { Copy-Source $Source $spool } catch { $spool.Dispose(); throw }
    $spool.Position = 0
    return $spool
}

# Nothing if it would take a download to know.
function Get-SourceDigest($Source) {
    if ($Source.Content) { return $Source.Content['sha256'] }
    if ($null -ne $Source.Bytes) { return ConvertTo-Hex (New-Sha256).ComputeHash($Source.Bytes) }
    if ($Source.Found) { return Get-FileDigest $Source.Found.Path }
    if ($Source.Sha256) { return $Source.Sha256.ToLowerInvariant() }
}

function Test-SourceMatches($Source, $Found, $Params) {
    if ($null -ne $Source.Size -and $Source.Size -ne $Found.Size) { return $false }
    $modified = [DateTimeOffset]::MinValue
    if ($Params['checksum'] -in 'mtime', 'ctime' -and
        [DateTimeOffset]::TryParse($Source.Modified, [cultureinfo]::InvariantCulture, 'AssumeUniversal', [ref]$modified)) {
        return $modified.UtcDateTime -le [IO.File]::GetLastWriteTimeUtc($Found.Path)
    }
    $digest = Get-SourceDigest $Source
    if (-not $digest) {
        # Nothing is stored while comparing: the body is hashed as it passes.
        $hash = New-Sha256
        $hashing = [Security.Cryptography.CryptoStream]::new([IO.Stream]::Null, $hash, 'Write')
        Copy-Source $Source $hashing
        $hashing.FlushFinalBlock()
        $digest = ConvertTo-Hex $hash.Hash
    }
    return $digest -eq (Get-FileDigest $Found.Path)
}
