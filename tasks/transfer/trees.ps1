# Functions for files in bulk; calls to them follow. See orchestrator/actions/transfer/trees.py.
$ErrorActionPreference = 'Stop'
trap { throw $_.Exception.GetBaseException().Message }
$in = $OrchStdin
$out = [Console]::OpenStandardOutput()
$buffer = [byte[]]::new(1MB)

function Write-Text([string] $Text) {
    $bytes = [Text.Encoding]::UTF8.GetBytes($Text)
    $out.Write($bytes, 0, $bytes.Length)
}

function Open-Shared([string] $Path) { [IO.File]::Open($Path, 'Open', 'Read', 'ReadWrite, Delete') }

# Copies exactly $Size bytes, and gives their digest.
function Copy-Hashed([IO.Stream] $From, [IO.Stream] $To, [long] $Size) {
    # Unlike SHA256.Create() on older .NET, this one is allowed under the FIPS policy.
    $hash = [Security.Cryptography.SHA256CryptoServiceProvider]::new()
    while ($Size -gt 0) {
        $count = $From.Read($buffer, 0, [Math]::Min($Size, [long] $buffer.Length))
        if (-not $count) { throw 'the content ended early' }
        $null = $hash.TransformBlock($buffer, 0, $count, $null, 0)
        $To.Write($buffer, 0, $count)
        $Size -= $count
    }
    $null = $hash.TransformFinalBlock($buffer, 0, 0)
    [BitConverter]::ToString($hash.Hash).Replace('-', '').ToLowerInvariant()
}

function Test-Link([string] $Path) {
    [IO.File]::GetAttributes($Path).HasFlag([IO.FileAttributes]::ReparsePoint)
}

function orch_stat {
    foreach ($path in $args) {
        if ([IO.Directory]::Exists($path)) {
            $kind, $has = 'folder', '755 0'
        } elseif ([IO.File]::Exists($path)) {
            $kind, $has = 'file', "644 $([IO.FileInfo]::new($path).Length)"
        } else {
            Write-Text "is absent`n"
            continue
        }
        if (Test-Link $path) { $kind += ' link' }
        Write-Text "is $kind`nhas $has`n"
    }
}

function orch_digests($Size) {
    foreach ($path in $args) {
        $file = Open-Shared $path
        try { $sum = Copy-Hashed $file ([IO.Stream]::Null) $file.Length } finally { $file.Dispose() }
        Write-Text "$sum `n"
    }
}

function orch_walk([string] $Folder, [string] $Prefix) {
    if (-not [IO.Directory]::Exists($Folder)) { return }
    foreach ($path in [IO.Directory]::GetFileSystemEntries($Folder)) {
        $name = $Prefix + [IO.Path]::GetFileName($path)
        Write-Text "$name`0"
        if (-not (Test-Link $path)) { orch_walk $path "$name/" }
    }
}

function orch_send([string] $Path, [long] $Size) {
    $file = Open-Shared $Path
    try { Write-Text (Copy-Hashed $file $out $Size) } finally { $file.Dispose() }
}

function orch_begin([string] $Folder, [string] $Ending) { $script:ending = "$Ending-$PID" }

# Removes the stages of processes that are gone, and prints those that cannot be removed.
function orch_sweep([string] $Prefix) {
    foreach ($folder in $args) {
        try { $paths = [IO.Directory]::GetFileSystemEntries($folder, "$Prefix*") } catch { continue }
        foreach ($path in $paths) {
            if ($path -notmatch '-([0-9]{1,9})(\.[a-z]+)?$') { continue }
            if (Get-Process -Id $Matches[1] -ErrorAction Ignore) { continue }
            try {
                if ([IO.File]::Exists($path)) {
                    [IO.File]::Delete($path)
                } else {
                    [IO.Directory]::Delete($path, $true)
                }
            } catch {
                Write-Text "$path`0"
            }
        }
    }
}

# Up to orch_publish_tree, `.` is a new folder that nobody takes for the finished copy.
function orch_stage_tree([string] $Folder) {
    $script:start = [Environment]::CurrentDirectory
    $script:tree = [IO.Directory]::CreateDirectory("$Folder/$script:ending.tree").FullName
    [Environment]::CurrentDirectory = $script:tree
}

function orch_publish_tree([string] $Path) {
    [Environment]::CurrentDirectory = $script:start
    [IO.Directory]::Move($script:tree, [IO.Path]::GetFullPath($Path))
}

function orch_folder([string] $Path) { $null = [IO.Directory]::CreateDirectory($Path) }

function orch_receive([string] $Path, [long] $Size, [string] $Digest) {
    $Path = [IO.Path]::GetFullPath($Path)
    $stage = [IO.Path]::Combine([IO.Path]::GetDirectoryName($Path), $script:ending)
    # A cut connection kills this process outright, so Windows itself has to delete what had
    # arrived. Such a file cannot be kept, which is why it is copied once it is complete.
    $incoming = [IO.FileStream]::new(
        "$stage.part", [IO.FileMode]::CreateNew, [IO.FileAccess]::ReadWrite, [IO.FileShare]::None,
        65536, [IO.FileOptions]::DeleteOnClose)
    try {
        if ((Copy-Hashed $in $incoming $Size) -ne $Digest) {
            throw "what arrived for $Path differs from the source"
        }
        $complete = [IO.File]::Open($stage, 'CreateNew', 'Write', 'None')
        try {
            $incoming.Position = 0
            $incoming.CopyTo($complete)
            $complete.Flush($true)
        } finally {
            $complete.Dispose()
        }
        if (-not [IO.File]::Exists($Path)) { return [IO.File]::Move($stage, $Path) }
        # Replace keeps the old file's ACL. Without a backup, it can fail and leave neither file.
        try {
            [IO.File]::Replace($stage, $Path, "$stage.old")
        } catch {
            if (-not [IO.File]::Exists($Path)) { [IO.File]::Move("$stage.old", $Path) }
            throw
        }
        [IO.File]::Delete("$stage.old")
    } finally {
        $incoming.Dispose()
        [IO.File]::Delete($stage)
    }
}

function orch_end { Write-Text 'done' }
