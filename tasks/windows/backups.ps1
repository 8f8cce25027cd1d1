# Replaced content, kept by hash within a bound on space, in the Python runner's format 1.

$BackupBlock = 4KB
$BackupIndexLimit = 4MB

function Backup-File([string]$Path) {
    # Keep the content of a file that is about to be replaced or removed.
    $file = [IO.FileInfo]::new($Path)
    if (-not $file.Exists -or -not $Orch.BackupLimit) { return }
    if ($file.Length -gt $Orch.BackupLimit) {
        Send-Warning "$Path is larger than the backup limit and was not backed up"
        return
    }
    try {
        $folder = [IO.Directory]::CreateDirectory([IO.Path]::Combine($Orch.StateFolder, 'backups', 'v1'))
        $digest = Get-FileDigest $Path
        $kept = [IO.Path]::Combine($folder.FullName, $digest)
        if ([IO.File]::Exists($kept)) { [IO.File]::SetLastWriteTimeUtc($kept, [DateTime]::UtcNow) }
        else {
            Clear-BackupSpace $folder ([Math]::Max($file.Length, [long]$BackupBlock))
            $stream = Open-Shared $Path
            try { Set-FileWhole $kept $stream } finally { $stream.Dispose() }
        }
        $entry = [ordered]@{ time = [DateTime]::UtcNow.ToString('s') + 'Z'; path = $file.FullName; sha256 = $digest }
        $index = [IO.Path]::Combine($folder.FullName, 'index')
        [IO.File]::AppendAllText($index, (Format-Json $entry) + "`n")
        if ([IO.FileInfo]::new($index).Length -gt $BackupIndexLimit) {
            $text = [IO.File]::ReadAllText($index)
            $newer = $text.Substring($text.IndexOf([char]10, [int]($text.Length / 2)) + 1)
            Set-FileWhole $index ([Text.Encoding]::ASCII.GetBytes($newer))
        }
    } catch { throw "cannot back up ${Path}: $(Format-Problem $_)" }
}

function Clear-BackupSpace([IO.DirectoryInfo]$Folder, [long]$Needed) {
    if ($null -ne $Orch.BackupBytes -and $Orch.BackupBytes + $Needed -le $Orch.BackupLimit) {
        $Orch.BackupBytes += $Needed
        return
    }
    $Orch.BackupBytes = $Needed
    $isFull = $false
    foreach ($kept in $Folder.GetFiles() | Sort-Object LastWriteTimeUtc -Descending) {
        if ($kept.Name.Length -ne 64) { continue }
        $size = [Math]::Max($kept.Length, [long]$BackupBlock)
        $isFull = $isFull -or $Orch.BackupBytes + $size -gt $Orch.BackupLimit
        if ($isFull) { $kept.Delete() } else { $Orch.BackupBytes += $size }
    }
}
