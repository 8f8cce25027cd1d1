# Recursion: copying a directory, giving a tree its permissions, and purging what is unmanaged.

# Deeper than this, followed links are taken to form a loop.
$Deepest = 60

function ConvertFrom-Glob([string]$Glob) {
    $pieces = foreach ($piece in [regex]::Matches($Glob, '(?s)\[(?>(!?))(.[^\]]*)\]|.')) {
        if ($piece.Groups[2].Success) {
            '[' + $piece.Groups[1].Value.Replace('!', '^') + ($piece.Groups[2].Value -replace '[\\\[\]^]', '\$0') + ']'
        } else { [regex]::Escape($piece.Value).Replace('\*', '.*').Replace('\?', '.') }
    }
    # As in a shell, a wildcard does not match a leading dot.
    $guard = if ($Glob -notmatch '^\.') { '(?!\.)' }
    return "\A$guard$(-join $pieces)\z"
}

function New-PathSet { return , [Collections.Generic.HashSet[string]]::new([StringComparer]::OrdinalIgnoreCase) }

function New-Tree($Resource) {
    $params = $Resource.Params
    $globs = @('(?!)') + @(foreach ($glob in $params['ignore']) { ConvertFrom-Glob $glob })
    $tree = @{
        Resource = $Resource; Params = $params; Seen = 0; Changes = [Collections.ArrayList]::new()
        Limit = if ($params.Contains('recurselimit')) { $params['recurselimit'] } else { [int]::MaxValue }
        Ignored = [regex]::new($globs -join '|', 'IgnoreCase, CultureInvariant')
        Managed = New-PathSet; Spared = New-PathSet; TheirFolders = New-PathSet
    }
    foreach ($relative in $params['managed']) { [void]$tree.Managed.Add($relative) }
    foreach ($written in $params['spared']) {
        $path = $written.Replace('%SystemRoot%', $env:SystemRoot)
        # GetFullPath spells out short names such as PROGRA~1. What it refuses is no file's path.
        try { $path = [IO.Path]::GetFullPath($path) } catch { continue }
        [void]$tree.Spared.Add($path)
        do { $path = [IO.Path]::GetDirectoryName($path) } while ($path -and $tree.TheirFolders.Add($path))
    }
    return $tree
}

function Test-Taken($Tree, [string]$Name, [string]$Relative) {
    if ($Tree.Ignored.IsMatch($Name) -or $Tree.Managed.Contains($Relative)) { return $false }
    $most = $Tree.Params['max_files']
    if (++$Tree.Seen -gt $most -and $most -gt 0) { throw "the directory has more than ``max_files`` ($most) entries" }
    return $true
}

# Names what goes, contents first. True if nothing is left at the path.
function Add-Purge($Tree, $Found, [string]$Relative, [int]$Depth) {
    $path, $suffix = [IO.Path]::GetFullPath($Found.Path), $Tree.Params['backup']
    if ($Tree.Spared.Contains($path) -or $Found.IsMountPoint) { return $false }
    if ($suffix -is [string] -and $path.EndsWith($suffix, [StringComparison]::OrdinalIgnoreCase)) { return $false }
    if ($Found.Kind -eq 'directory') {
        $emptied = $Tree.Params['force']
        if ($emptied -or $Depth -lt $Tree.Limit) {
            foreach ($name in Get-ChildNames $Found) {
                $below = "$Relative/$name"
                $gone = (Test-Taken $Tree $name $below) -and (Add-Purge $Tree (Find-Child $Found $name) $below ($Depth + 1))
                $emptied = $emptied -and $gone
            }
        }
        if (-not $emptied) { return $false }
    }
    if ($Tree.TheirFolders.Contains($path)) { return $false }
    if ($Found.Kind -ne 'absent') { [void]$Tree.Changes.Add((New-Removal $Tree.Resource $Found -IsPurged)) }
    return $true
}

function Add-TreeChanges($Tree, $Found, [string]$Ensure, $Source, [string]$Prefix, [int]$Depth, [bool]$IsElsewhere) {
    $params = $Tree.Params
    $Tree.Changes.AddRange(@(Get-EntryChanges $Tree.Resource $Found $Ensure $Source))
    if ((Get-Outcome $params $Found $Ensure) -ne 'directory' -or $Depth -ge $Tree.Limit) { return }
    if ($Depth -gt $Deepest) { throw "the tree is more than $Deepest levels deep: do its links form a loop?" }
    $entries = Get-SourceEntries $(if ($Source.Kind -eq 'directory') { $Source }) $Tree.Ignored
    if ($params['recurse'] -is [bool]) {
        foreach ($name in Get-ChildNames $Found) { if (-not $entries.ContainsKey($name)) { $entries[$name] = $null } }
    }
    # A purge stays out of a volume or a link's target that the resource does not name itself.
    $IsElsewhere = $IsElsewhere -or ($Depth -and $Found.LeadsElsewhere)
    $follow = $params['links'] -eq 'follow'
    foreach ($pair in $entries.GetEnumerator()) {
        $name, $copied, $below = $pair.Key, $pair.Value, ($Prefix + $pair.Key)
        if (-not (Test-Taken $Tree $name $below)) { continue }
        if (-not $copied -and $params['purge'] -and $params['replace']) {
            if (-not $IsElsewhere) { $null = Add-Purge $Tree (Find-Child $Found $name) $below ($Depth + 1) }
        } else { Add-TreeChanges $Tree (Find-Child $Found $name $follow) $copied.Kind $copied "$below/" ($Depth + 1) $IsElsewhere }
    }
}
