# What is at a path, and taking it away.

$WithoutBackup = @{ backup = $false }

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
    $target, $linkType = '', ''
    try {
        $link = Get-Item -LiteralPath $item.FullName -Force
        $target, $linkType = [string]@($link.Target)[0], $link.LinkType
    } catch { Write-Debug "$Path does not say where it leads." }
    $found.LeadsElsewhere = [bool]$isDirectory
    # A folder that names no other as its target has its contents from elsewhere all the same.
    if ($isDirectory -and $target -match '\A\z|Volume\{[-0-9a-f]+\}\\?$') { $found.IsMountPoint = $true }
    elseif (-not $Follow -and $target) { $found.Kind, $found.IsJunction = 'link', ($linkType -eq 'Junction') }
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

function Backup-Entry([string]$Path, $Params) {
    # A resource that names a filebucket has asked for its backup, whatever the limit.
    if (-not $Params.Contains('backup') -or $Params['backup']) { Backup-File $Path ($Params['backup'] -is [bool]) }
}

# The copy that a suffix in `backup` asks for. It is no more readable than the file was.
function Copy-Beside([string]$Path, $Params) {
    if ($Params['backup'] -isnot [string] -or (Find-Entry $Path).Kind -ne 'file') { return }
    $copy = $Path + $Params['backup']
    if ((Find-Entry $copy).Kind -ne 'directory') { Remove-Entry $copy $WithoutBackup }
    $protect = { param($staged, $original) Write-Security $staged (Read-Security $original).GetSddlForm('Access') 'Access' }
    if (Test-SecretPlace (Resolve-Link $Path)) { Register-SecretPlace (Resolve-Link $copy) }
    $stream = Open-Shared $Path
    try { Write-File $copy $stream -Protect $protect -Data $Path } finally { $stream.Dispose() }
}

# A directory's copy is the directory itself, under the other name.
function Move-Beside([string]$Path, $Params) {
    if ($Params['backup'] -isnot [string] -or (Find-Entry $Path).Kind -ne 'directory' -or -not [IO.Directory]::GetFileSystemEntries($Path)) { return }
    $copy = $Path + $Params['backup']
    if ((Find-Entry $copy).Kind -eq 'directory') { throw "cannot back up ${Path}: remove the earlier $copy" }
    Remove-Entry $copy @{}
    [IO.Directory]::Move($Path, $copy)
}

# Before the first thing in a directory is removed.
function Assert-NoMounts($Found, [string]$Top = $Found.Path) {
    if ($Found.IsMountPoint -or -not [IO.Path]::GetDirectoryName($Found.Path.TrimEnd([char]'/'))) {
        throw "refusing to remove ${Top}: $($Found.Path) is a mount point. Unmount it first."
    }
    if ($Found.Kind -ne 'directory') { return }
    foreach ($folder in [IO.Directory]::GetDirectories($Found.Path)) { Assert-NoMounts (Find-Child $Found ([IO.Path]::GetFileName($folder))) $Top }
}

# A directory goes with all that it holds. Links and junctions are not followed.
function Remove-Entry([string]$Path, $Params) {
    $found = Find-Entry $Path
    if ($found.Kind -eq 'absent') { return }
    if ($found.IsMountPoint) { Assert-NoMounts $found }
    foreach ($name in Get-ChildNames $found) { Remove-Entry "$Path/$name" $Params }
    if ($found.Kind -eq 'file') { Backup-Entry $Path $Params }
    $item = [IO.FileInfo]::new($Path)
    $isDirectory = $item.Attributes -band [IO.FileAttributes]::Directory
    if ($item.IsReadOnly) { $item.IsReadOnly = $false }
    if ($isDirectory) { [IO.Directory]::Delete($Path, $false) } else { [IO.File]::Delete($Path) }
}
