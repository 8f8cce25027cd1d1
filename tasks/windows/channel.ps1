# The runner's end of the protocol: marked JSON lines out, JSON lines in.

$Incoming = [IO.StreamReader]::new($OrchStdin, [Text.Encoding]::ASCII, $false, 65536)
$Outgoing = [Console]::OpenStandardOutput()
$Unsent = [Text.StringBuilder]::new("`n")
# WinRM keeps stdin open for minutes after its client has died, so silence is the only sign of that.
$SinceHeard = [Diagnostics.Stopwatch]::StartNew()
$TrustedSeconds = 2
# Less than the next run waits for the lock.
$PingSeconds = 45
$ChunkSeconds = 180

function Send-Message($Message, [switch]$Later) {
    # One that is sent -Later travels with the next that is not.
    [void]$Unsent.Append('@orch@' + (Format-Json $Message) + "`n")
    if (-not $Later) { Send-Unsent }
}

function Send-Unsent {
    $bytes = [Text.Encoding]::ASCII.GetBytes($Unsent.ToString())
    [void]$Unsent.Clear()
    $Outgoing.Write($bytes, 0, $bytes.Length)
    $Outgoing.Flush()
}

function Send-Warning([string]$Message) {
    Send-Message @{ event = 'warning'; message = $Message }
}

function Receive-Message([int]$Seconds) {
    # If the controller has gone, this exits. No catch block stops that, and every finally block runs.
    if ($Seconds) {
        $reading = $Incoming.ReadLineAsync()
        if (-not $reading.Wait(1000 * $Seconds)) {
            [Console]::Error.WriteLine("the controller did not answer for $Seconds s")
            exit 1
        }
        $line = $reading.Result
    } else { $line = $Incoming.ReadLine() }
    if ($null -eq $line) { exit 0 }
    $SinceHeard.Restart()
    Read-Json $line
}

function Confirm-Controller {
    # Returns only if somebody is still there to learn of the next change.
    if ($SinceHeard.Elapsed.TotalSeconds -lt $TrustedSeconds) { return }
    Send-Message @{ event = 'ping' }
    $null = Receive-Message $PingSeconds
}

function Receive-Chunks([IO.Stream]$Into) {
    # Reads one content to its end even if it cannot be written, to keep the channel in step.
    $problem = $null
    while (($chunk = Receive-Message $ChunkSeconds).size) {
        $bytes = [Convert]::FromBase64String($chunk.base64)
        if (-not $problem) { try { $Into.Write($bytes, 0, $bytes.Length) } catch { $problem = $_ } }
    }
    if ($problem) { throw $problem }
}
