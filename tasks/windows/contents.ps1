# File content, which steps name as {sha256, size} and the controller sends when asked. The first
# time that a small one is needed, all that later steps will probably need comes with it.

$StreamedFrom = 4MB
$BatchBytes = 32MB

function ConvertTo-Hex([byte[]]$Bytes) {
    [BitConverter]::ToString($Bytes).Replace('-', '').ToLowerInvariant()
}

function New-Sha256 { [Security.Cryptography.SHA256CryptoServiceProvider]::new() }

function Get-FileDigest([string]$Path) {
    $stream = Open-Shared $Path
    try { ConvertTo-Hex (New-Sha256).ComputeHash($stream) } finally { $stream.Dispose() }
}

function Test-Content($Content, [string]$Path) {
    # Whether the file at $Path has this content.
    $file = [IO.FileInfo]::new((Resolve-Link $Path))
    $file.Exists -and $file.Length -eq $Content.size -and (Get-FileDigest $Path) -eq $Content.sha256
}

function Write-Content($Content, [IO.Stream]$Into) {
    # $Into must be empty, and readable too, since the hash is checked on what was written.
    if ($Content.size -ge $StreamedFrom) {
        Send-Message @{ event = 'need'; contents = @($Content.sha256) }
        Receive-Chunks $Into
    } else {
        if (-not $Orch.Held.ContainsKey($Content.sha256)) { Request-Batch $Content.sha256 }
        $Orch.Held[$Content.sha256].WriteTo($Into)
    }
    $Into.Position = 0
    if ((ConvertTo-Hex (New-Sha256).ComputeHash($Into)) -ne $Content.sha256) {
        throw 'its source changed on the controller during the run'
    }
}

function Read-Content($Content) {
    $buffer = [IO.MemoryStream]::new()
    Write-Content $Content $buffer
    , $buffer.ToArray()
}

function Request-Batch([string]$First) {
    $held = 0
    foreach ($buffer in $Orch.Held.Values) { $held += $buffer.Length }
    if ($held -ge $BatchBytes) { $Orch.Held.Clear() }
    $batch = [ordered]@{ $First = $true }
    $total = 0
    while ($Orch.Expected.Count -and $total -lt $BatchBytes) {
        $content = $Orch.Expected.Dequeue()
        $known = $batch.Contains($content.sha256) -or $Orch.Held.ContainsKey($content.sha256)
        if ($known -or $content.size -ge $StreamedFrom) { continue }
        $inPlace = try { Test-Content $content $content.path } catch { $false }
        if (-not $inPlace) {
            $batch[$content.sha256] = $true
            $total += $content.size
        }
    }
    Send-Message @{ event = 'need'; contents = @($batch.Keys) }
    foreach ($digest in $batch.Keys) {
        $Orch.Held[$digest] = [IO.MemoryStream]::new()
        Receive-Chunks $Orch.Held[$digest]
    }
}
