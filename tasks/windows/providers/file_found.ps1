# What is at a path, and taking it away.

# Kind is absent, file, directory or link; a junction is a link.
function Find-Entry([string]$Path, [bool]$Follow) {
    $item = [IO.FileInfo]::new($Path)
    $attributes = [int]$item.Attributes
    $found = @{ Path = $Path; Kind = 'absent'; Size = 0; Follow = $Follow }
    if ($attributes -eq -1) { return $found }
    $isDirectory = $attributes -band [IO.FileAttributes]::Directory
    if ($isDirectory) { $found.Kind = 'directory' } else { $found.Kind, $found.Size = 'file', $item.Length }
    if (-not ($attributes -band [IO.FileAttributes]::ReparsePoint)) { return $found }
    # A deduplicated file is a reparse point too, and so is a folder on which a volume is mounted.
    $target = try { [string]@((Get-Item -LiteralPath $item.FullName -Force).Target)[0] } catch { '' }
    if ($isDirectory -and $target -match 'Volume\{[-0-9a-f]+\}\\?$') { $found.IsMountPoint = $true }
    elseif (-not $Follow -and ($isDirectory -or $target)) { $found.Kind = 'link' }
    elseif (-not $isDirectory -and $target) { return Find-Entry (Resolve-Link $Path) $false }
    return $found
}

function Find-Child($Found, [string]$Name, [bool]$Follow) {
    $path = $Found.Path.TrimEnd([char[]]'/\') + '/' + $Name
    if ($Found.Kind -eq 'directory') { return Find-Entry $path $Follow }
    return @{ Path = $path; Kind = 'absent'; Size = 0; Follow = $Follow }
}

function Get-ChildNames($Found) {
    if ($Found.Kind -ne 'directory') { return }
    $names = [string[]]@(foreach ($path in [IO.Directory]::GetFileSystemEntries($Found.Path)) { [IO.Path]::GetFileName($path) })
    [Array]::Sort($names, [StringComparer]::OrdinalIgnoreCase)
    # Windows would drop the last character, and so act on another file.
    foreach ($name in $names -match '[. ]\z') { throw "$($Found.Path) holds '$name', a name that ends in a dot or a space" }
    $names
}

function Assert-Unchanged($Found) {
    if ((Find-Entry $Found.Path $Found.Follow).Kind -notin $Found.Kind, 'absent') { throw "$($Found.Path) was replaced during the run" }
}

function Test-Backup($Params) { return -not $Params.Contains('backup') -or [bool]$Params['backup'] }

# The copy that a suffix in `backup` asks for. It is no more readable than the file was.
function Copy-Beside([string]$Path, $Params) {
    if ($Params['backup'] -isnot [string] -or (Find-Entry $Path).Kind -ne 'file') { return }
    $copy = $Path + $Params['backup']
    if ((Find-Entry $copy).Kind -ne 'directory') { Remove-Entry $copy $false }
    $protect = { param($staged, $original) Write-Security $staged (Read-Security $original).GetSddlForm('Access') 'Access' }
    $stream = Open-Shared $Path
    try { Write-File $copy $stream -Protect $protect -Data $Path -NoBackup } finally { $stream.Dispose() }
}

# A directory goes with all that it holds. Links and junctions are not followed.
function Remove-Entry([string]$Path, [bool]$Backup) {
    $found = Find-Entry $Path
    if ($found.Kind -eq 'absent') { return }
    if ($found.IsMountPoint -or -not [IO.Path]::GetDirectoryName($Path.TrimEnd([char]'/'))) {
        throw "refusing to remove ${Path}: it is a mount point"
    }
    foreach ($name in Get-ChildNames $found) { Remove-Entry "$Path/$name" $Backup }
    if ($Backup -and $found.Kind -eq 'file') { Backup-File $Path }
    $item = [IO.FileInfo]::new($Path)
    $isDirectory = $item.Attributes -band [IO.FileAttributes]::Directory
    if ($item.IsReadOnly) { $item.IsReadOnly = $false }
    if ($isDirectory) { [IO.Directory]::Delete($Path, $false) } else { [IO.File]::Delete($Path) }
}
