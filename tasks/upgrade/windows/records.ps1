# What an upgrade keeps in the folder `upgrade` of orch's state folder, under the host's lock:
#   job.json     work that nobody has begun. Whoever deletes it does it, so it is never done twice.
#   saved.json   what must be put back. It is written before each change, and goes when all is back.
#   result.json  how the last job ended, and whether a controller has confirmed that it knows.
#   lost-*.json  the services and folder of an agent that a failed install removed.
#   hook-*.json  the version whose post-install hook has not yet succeeded.

$RecordFormat = 1

function Get-UpgradePath([string]$Name) {
    [IO.Path]::Combine((Get-StateFolder), 'upgrade', $Name)
}

function Test-Record([string]$Name) {
    [IO.File]::Exists((Get-UpgradePath "$Name.json"))
}

function Read-Record([string]$Name) {
    if (-not (Test-Record $Name)) { return }
    $path = Get-UpgradePath "$Name.json"
    $record = try { Read-Json ([IO.File]::ReadAllText($path)) } catch { $null }
    if ($record -isnot [Collections.IDictionary]) { throw "$path is damaged. Check the agent's configuration and services, then remove it." }
    if ($record.format -gt $RecordFormat) { throw "$path was written by a newer orch: upgrade this one" }
    $record
}

function Write-Record([string]$Name, [Collections.IDictionary]$Record) {
    $Record['format'] = $RecordFormat
    $path = Get-UpgradePath "$Name.json"
    Write-Flushed "$path.new" ([Text.Encoding]::ASCII.GetBytes((Format-Json $Record)))
    Move-Over "$path.new" $path
}

function Remove-Record([string]$Name) {
    if (Test-Record $Name) { [IO.File]::Delete((Get-UpgradePath "$Name.json")) }
}

function Write-Flushed([string]$Path, [byte[]]$Bytes) {
    # In place, so that a file which exists keeps its ACL.
    [void][IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Path))
    $stream = [IO.FileStream]::new($Path, 'OpenOrCreate', 'Write', 'Read')
    try {
        $stream.Write($Bytes, 0, $Bytes.Length)
        $stream.SetLength($Bytes.Length)
        $stream.Flush($true)
    } finally { $stream.Dispose() }
}

function New-Failure([string]$Kind, [string]$Message) {
    $failure = [Exception]::new($Message)
    $failure.Data['kind'] = $Kind
    $failure
}

function ConvertTo-Problem($ErrorRecord, [string]$Kind = 'failed') {
    $cause = $ErrorRecord.Exception.GetBaseException()
    if ($cause.Data['kind']) { $Kind = $cause.Data['kind'] }
    @{ kind = $Kind; message = $cause.Message }
}

function Wait-Until([scriptblock]$Condition, [double]$Seconds) {
    # Outputs whether it came true in time.
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while (-not (& $Condition)) {
        if ($waited.Elapsed.TotalSeconds -ge $Seconds) { return $false }
        [Threading.Thread]::Sleep(200)
    }
    $true
}
