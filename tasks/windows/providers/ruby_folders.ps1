# Where the helper's and modules' Ruby code is unpacked: in the state folder, or for a run that
# must leave nothing, in a private temporary folder. Each is held by an open file while in use.

$RubyCache = 'ruby-1'
$KeptDays = 30

function Get-ScratchFolder {
    if (-not $Orch.Ruby.Scratch) {
        Remove-OldScratch
        $folder = [IO.Path]::Combine([IO.Path]::GetTempPath(), 'orch-ruby-' + [guid]::NewGuid().ToString('N').Substring(0, 8))
        Initialize-StateFolder $folder
        $Orch.Ruby.Held += @([IO.FileStream]::new("$folder/seal", 'Create', 'ReadWrite', 'Read'))
        $Orch.Ruby.Scratch = $folder
    }
    $Orch.Ruby.Scratch
}

function Remove-OldScratch {
    # What killed runners have left. One that is only just made may not be held yet.
    foreach ($folder in [IO.DirectoryInfo]::new([IO.Path]::GetTempPath()).GetDirectories('orch-ruby-*')) {
        $isOurs = try { -not ($folder.Attributes -band [IO.FileAttributes]::ReparsePoint) -and (Test-TrustedOwner $folder.FullName) } catch { $false }
        if ($isOurs -and $folder.LastWriteTimeUtc -lt [DateTime]::UtcNow.AddMinutes(-1)) { $null = Remove-Unheld $folder.FullName }
    }
}

function Remove-Unheld([string]$Folder) {
    # Whether it is gone. Without its seal no runner takes it for whole.
    try {
        if ([IO.File]::Exists("$Folder/seal")) { [IO.FileStream]::new("$Folder/seal", 'Open', 'ReadWrite', 'None', 1, [IO.FileOptions]::DeleteOnClose).Dispose() }
        [IO.Directory]::Delete((Get-LongPath $Folder), $true)
        $true
    } catch { -not [IO.Directory]::Exists($Folder) }
}

function Close-RubyFolders {
    foreach ($file in $Orch.Ruby.Held) { $file.Dispose() }
    if ($Orch.Ruby.Scratch) { $null = Remove-Unheld $Orch.Ruby.Scratch }
}

function Get-LongPath([string]$Folder) {
    # The files of DSC modules lie beyond 260 characters. .NET takes this form from 4.6.2 on.
    $Folder = [IO.Path]::GetFullPath($Folder)
    if ($Folder -match '\A[a-z]:' -and [IO.Directory]::Exists("\\?\$($Matches[0])\")) { "\\?\$Folder" } else { $Folder }
}

function Get-Seal([string]$Entry, [string]$Digest) {
    # It tells a whole entry from one that was cut short, or that a cleaner has been through.
    $count = $size = 0
    foreach ($folder in [IO.DirectoryInfo]::new((Get-LongPath $Entry)).GetDirectories()) {
        foreach ($file in $folder.EnumerateFiles('*', 'AllDirectories')) { $count++; $size += $file.Length }
    }
    "$Digest $count $size"
}

function Use-Entry([string]$Entry, [string]$Digest) {
    # Whether it is whole. If so, it is held from now on.
    try { $seal = [IO.FileStream]::new("$Entry/seal", 'Open', 'Read', 'Read') } catch { return $false }
    $isWhole = try { [IO.StreamReader]::new($seal).ReadToEnd() -eq (Get-Seal $Entry $Digest) } catch { $false }
    if ($isWhole) { $Orch.Ruby.Held += @($seal) } else { $seal.Dispose() }
    $isWhole
}

function Get-CodeFolders([object[]]$Archives, [bool]$Keep) {
    # For each archive, the folder of its files. That bears its `name`, as a module's must.
    $cache = [IO.Path]::Combine($Orch.StateFolder, $RubyCache)
    if ($Keep) { Initialize-StateFolder $Orch.StateFolder }
    $isTrusted = [IO.Directory]::Exists($Orch.StateFolder) -and (Test-TrustedOwner $Orch.StateFolder)
    $known = $Orch.Ruby.Folders
    $missing = [ordered]@{}
    foreach ($archive in $Archives) {
        $key = Get-EntryName $archive
        if ($known[$key]) { continue }
        $entry = [IO.Path]::Combine($cache, $key)
        if (-not ($isTrusted -and (Use-Entry $entry $archive.sha256))) { $missing[$key] = $archive; continue }
        $known[$key] = $entry
        if ($Keep) { try { [IO.Directory]::SetLastWriteTimeUtc($entry, [DateTime]::UtcNow) } catch { Write-Debug 'It will be sent again sooner.' } }
    }
    if ($missing.get_Count()) {
        $packed = Request-Archives @($missing.get_Values())
        if ($Keep) { Remove-Unused $cache }
        foreach ($pair in $missing.GetEnumerator()) {
            $known[$pair.Key] = Add-Entry $pair.Value $packed[$pair.Value.sha256] $(if ($Keep) { $cache })
        }
    }
    foreach ($archive in $Archives) { [IO.Path]::Combine($known[(Get-EntryName $archive)], $archive.name) }
}

function Get-EntryName($Archive) {
    # Short, since DSC's own paths are long. The seal has the whole hash.
    (ConvertTo-Hex (New-Sha256).ComputeHash([Text.Encoding]::UTF8.GetBytes("$($Archive.name) $($Archive.sha256)"))).Substring(0, 10)
}

function Request-Archives([object[]]$Archives) {
    $digests = @($Archives | ForEach-Object { $_.sha256 } | Select-Object -Unique)
    Send-Message @{ event = 'need'; contents = $digests }
    $packed = @{}
    foreach ($digest in $digests) { Receive-Chunks ($packed[$digest] = [IO.MemoryStream]::new()) }
    foreach ($digest in $digests) {
        if ((ConvertTo-Hex (New-Sha256).ComputeHash($packed[$digest].ToArray())) -ne $digest) { throw 'an archive from the controller arrived damaged' }
    }
    $packed
}

function Add-Entry($Archive, [IO.MemoryStream]$Packed, [string]$Cache) {
    # Runners ask for facts without the lock, so each fills a folder of its own and then renames it.
    $name = Get-EntryName $Archive
    $entry = if ($Cache) { [IO.Path]::Combine($Cache, "$name-$PID") } else { [IO.Path]::Combine((Get-ScratchFolder), $name) }
    Expand-Tar $Packed ([IO.Path]::Combine($entry, $Archive.name))
    if (-not $Cache) { return $entry }
    [IO.File]::WriteAllText("$entry/seal", (Get-Seal $entry $Archive.sha256))
    $final = [IO.Path]::Combine($Cache, $name)
    if (Use-Entry $final $Archive.sha256) { $null = Remove-Unheld $entry; return $final }
    # A virus scanner that has a file open prevents the renaming. The folder then serves this run.
    try { if (Remove-Unheld $final) { [IO.Directory]::Move($entry, $final); $entry = $final } } catch { Write-Debug "$entry stays." }
    if (-not (Use-Entry $entry $Archive.sha256)) { throw "$entry was changed as soon as it was unpacked" }
    $entry
}

function Expand-Tar([IO.MemoryStream]$Packed, [string]$Folder) {
    # Reads what the controller's pack() writes: files only, with long names in a `path` record.
    $Packed.Position = 0
    $reader = [IO.BinaryReader]::new([IO.Compression.GZipStream]::new($Packed, [IO.Compression.CompressionMode]::Decompress))
    $top, $longName = (Get-LongPath $Folder), $null
    [void][IO.Directory]::CreateDirectory($top)
    while (($header = $reader.ReadBytes(512)).Length -eq 512 -and $header[0]) {
        $size = [Convert]::ToInt32([Text.Encoding]::ASCII.GetString($header, 124, 11), 8)
        $data = $reader.ReadBytes($size)
        [void]$reader.ReadBytes((512 - $size % 512) % 512)
        if ($header[156] -eq [byte][char]'x') {
            if ([Text.Encoding]::UTF8.GetString($data) -match '(?m)^\d+ path=(.*)$') { $longName = $Matches[1] }
            continue
        }
        $name = if ($longName) { $longName } else { [Text.Encoding]::UTF8.GetString($header, 0, 100).TrimEnd([char]0) }
        $longName = $null
        if ($name -match '\A/|[\\:<>"|?*]|(\A|/)\.\.(/|\z)') { throw "a module has the file '$name', a name that Windows does not allow" }
        $path = [IO.Path]::Combine($top, $name.Replace([char]'/', [IO.Path]::DirectorySeparatorChar))
        [void][IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($path))
        [IO.File]::WriteAllBytes($path, $data)
    }
}

function Remove-Unused([string]$Cache) {
    foreach ($entry in [IO.Directory]::CreateDirectory($Cache).GetDirectories()) {
        if ($entry.LastWriteTimeUtc -lt [DateTime]::UtcNow.AddDays(-$KeptDays)) { $null = Remove-Unheld $entry.FullName }
    }
}

function Clear-RubyFolders {
    Remove-OldScratch
    $cleaned = @{ event = 'cleaned'; removed_bytes = [long]0; in_use = 0 }
    $cache = [IO.DirectoryInfo]::new([IO.Path]::Combine($Orch.StateFolder, $RubyCache))
    if (-not $cache.Exists) { return $cleaned }
    Initialize-StateFolder $Orch.StateFolder  # which refuses another user's
    foreach ($entry in $cache.GetDirectories()) {
        $size = [long](Get-Seal $entry.FullName '-').Split(' ')[2]
        if (Remove-Unheld $entry.FullName) { $cleaned.removed_bytes += $size } else { $cleaned.in_use++ }
    }
    if (-not $cleaned.in_use) { $cache.Delete() }
    $cleaned
}
