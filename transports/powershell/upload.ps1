# Receives one file on stdin. See uploads.py.
$ErrorActionPreference = 'Stop'

function Test-Content([IO.Stream] $Stream) {
    if ($Stream.Length -ne [long] $env:ORCH_SIZE) { return $false }
    $Stream.Position = 0
    # Unlike SHA256.Create() on older .NET, this one is allowed under the FIPS policy.
    $hash = [Security.Cryptography.SHA256CryptoServiceProvider]::new().ComputeHash($Stream)
    [BitConverter]::ToString($hash).Replace('-', '') -eq $env:ORCH_SHA256
}

$incoming = $stage = $null
try {
    $path = [IO.Path]::GetFullPath($env:ORCH_PATH)
    if ([IO.Directory]::Exists($path)) { throw 'it is a folder' }
    $folder = [IO.Path]::GetDirectoryName($path)
    if (-not [IO.Directory]::Exists($folder)) { throw 'its folder does not exist' }
    if ([IO.File]::Exists($path)) {
        $current = [IO.File]::Open($path, 'Open', 'Read', 'ReadWrite, Delete')
        try { if (Test-Content $current) { return 'same' } } finally { $current.Dispose() }
    }

    # A cut connection kills this process outright, so Windows itself has to delete what had
    # arrived. Such a file cannot be kept, which is why it is copied once it is complete.
    $stage = [IO.Path]::Combine($folder, $env:ORCH_STAGE)
    $incoming = [IO.FileStream]::new(
        "$stage.part", [IO.FileMode]::CreateNew, [IO.FileAccess]::ReadWrite, [IO.FileShare]::None,
        65536, [IO.FileOptions]::DeleteOnClose)
    'send'
    $OrchStdin.CopyTo($incoming)
    if (-not (Test-Content $incoming)) { throw 'what arrived differs from the source' }

    $complete = [IO.File]::Open($stage, 'CreateNew', 'Write', 'None')
    try {
        $incoming.Position = 0
        $incoming.CopyTo($complete)
        $complete.Flush($true)
    } finally {
        $complete.Dispose()
    }
    if ([IO.File]::Exists($path)) {
        # Replace keeps the old file's ACL. Without a backup, it can fail and leave neither file.
        $backup = "$stage.old"
        try {
            [IO.File]::Replace($stage, $path, $backup)
        } catch {
            if (-not [IO.File]::Exists($path)) { [IO.File]::Move($backup, $path) }
            throw
        }
        [IO.File]::Delete($backup)
    } else {
        [IO.File]::Move($stage, $path)
    }
    'done'
} catch {
    throw $_.Exception.GetBaseException().Message
} finally {
    if ($incoming) {
        $incoming.Dispose()
        [IO.File]::Delete($stage)
    }
}
