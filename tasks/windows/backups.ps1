# Replaced content, kept by hash within a bound on space, in the Python runner's format 1. A content is
# stored before it is listed, and unlisted before it is removed. Only earlier runs' backups make room.

$BackupBlock = 4KB
$BackupIndexLimit = 4MB
$SmallBackup = 64KB
$MostNamedAsLeftOut = 20

function Backup-File([string]$Path, [bool]$Required) {
    # Keep the content of a file that is about to be replaced or removed; if $Required, beyond the limit.
    $file = [IO.FileInfo]::new($Path)
    if (-not $file.Exists -or -not $Orch.BackupLimit) { return }
    if ($file.Length -gt $Orch.BackupLimit -and -not $Required) { return Send-LeftOut "$Path is larger than the backup limit" }
    try {
        if (-not $Orch.Backups) { $Orch.Backups = Open-Backups }
        $digest = Get-FileDigest $Path
        if (-not (Add-Backup $Orch.Backups $file $digest $Required)) { return Send-LeftOut "$Path does not fit beside this run's other backups" }
        $entry = [ordered]@{ time = [DateTime]::UtcNow.ToString('s') + 'Z'; path = $file.FullName; sha256 = $digest }
        [IO.File]::AppendAllText($Orch.Backups.Index, (Format-Json $entry) + "`n")
    } catch { throw "cannot back up ${Path}: $(Format-Problem $_)" }
}

function Send-LeftOut([string]$Why) {
    if (++$Orch.LeftOut -le $MostNamedAsLeftOut) { Send-Warning "$Why and was not backed up; --backup-limit gives more room" }
    elseif ($Orch.LeftOut -eq $MostNamedAsLeftOut + 1) { Send-Warning 'further files were not backed up either' }
}

function Open-Backups {
    $folder = [IO.Directory]::CreateDirectory([IO.Path]::Combine($Orch.StateFolder, 'backups', 'v1'))
    # Earlier and Own have sizes by digest, the former with the least recently used first.
    $store = @{
        Folder = $folder.FullName; Index = [IO.Path]::Combine($folder.FullName, 'index')
        Earlier = New-Map; EarlierSize = [long]0; Own = @{}; OwnSize = [long]0
    }
    foreach ($kept in $folder.GetFiles() | Where-Object { $_.Name.Length -eq 64 } | Sort-Object LastWriteTimeUtc) {
        $store.Earlier[$kept.Name] = [Math]::Max($kept.Length, [long]$BackupBlock)
        $store.EarlierSize += $store.Earlier[$kept.Name]
    }
    Update-BackupIndex $store -Shorten
    $store
}

function Add-Backup($Store, [IO.FileInfo]$File, [string]$Digest, [bool]$Required) {
    # Outputs whether the store now has the content.
    if ($Store.Own.ContainsKey($Digest)) { return $true }
    $kept, $size = [IO.Path]::Combine($Store.Folder, $Digest), [Math]::Max($File.Length, [long]$BackupBlock)
    if ($Store.Earlier.Contains($Digest)) {
        [IO.File]::SetLastWriteTimeUtc($kept, [DateTime]::UtcNow)
        $Store.Earlier.Remove($Digest)
        $Store.EarlierSize -= $size
    } else {
        # Large files leave some room for the configuration files that come after them.
        $reserve = if ($size -gt $SmallBackup -and $Store.Own.Count) { $Orch.BackupLimit / 16 } else { 0 }
        if ($Store.OwnSize + $size -gt $Orch.BackupLimit - $reserve -and -not $Required) { return $false }
        Clear-BackupSpace $Store $size
        $stream = Open-Shared $File.FullName
        try { Set-FileWhole $kept $stream } finally { $stream.Dispose() }
    }
    $Store.Own[$Digest] = $size
    $Store.OwnSize += $size
    $true
}

function Clear-BackupSpace($Store, [long]$Needed) {
    $lacking = $Store.EarlierSize + $Store.OwnSize + $Needed - $Orch.BackupLimit
    if ($lacking -le 0 -or -not $Store.Earlier.get_Count()) { return }
    $freed = [long]0
    $evicted = foreach ($digest in @($Store.Earlier.get_Keys())) {
        # A little more than is needed, so that the index is not rewritten for every file.
        if ($freed -ge $lacking -and $freed + $Store.Earlier[$digest] -gt $lacking + $Orch.BackupLimit / 64) { break }
        $freed += $Store.Earlier[$digest]
        $Store.Earlier.Remove($digest)
        $digest
    }
    $Store.EarlierSize -= $freed
    Update-BackupIndex $Store
    foreach ($digest in $evicted) { [IO.File]::Delete([IO.Path]::Combine($Store.Folder, $digest)) }
}

function Update-BackupIndex($Store, [switch]$Shorten) {
    # Drops the lines of what the store no longer has, and one that a killed runner left unfinished.
    $bytes = Read-File $Store.Index
    if ($null -eq $bytes) { return }
    Undo-CutSwap $Store.Index
    $text = [Text.Encoding]::ASCII.GetString($bytes)
    $lines = @(foreach ($line in [regex]::Matches($text, '(?m)^.*"sha256": ?"([0-9a-f]{64})".*\n')) {
            if ($Store.Earlier.Contains($line.Groups[1].Value) -or $Store.Own.ContainsKey($line.Groups[1].Value)) { $line.Value }
        })
    if ($Shorten -and $text.Length -gt $BackupIndexLimit) {
        # Of the times that one file lost one content, the last is enough to find it.
        $seen = [Collections.Generic.HashSet[string]]::new()
        [array]::Reverse($lines)
        $lines = @($lines | Where-Object { $seen.Add($_.Substring($_.IndexOf('"path"') + 1)) } | Select-Object -First ($BackupIndexLimit / 64))
        [array]::Reverse($lines)
    }
    $listed = -join $lines
    if ($listed.Length -ne $text.Length) { Set-FileWhole $Store.Index ([Text.Encoding]::ASCII.GetBytes($listed)) }
}
