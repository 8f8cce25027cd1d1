# The runner's end of the protocol: marked JSON lines out, JSON lines in.

$Incoming = [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::ASCII, $false, 65536)
$Outgoing = [Console]::OpenStandardOutput()
$Unsent = [Text.StringBuilder]::new("`n")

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

function Receive-Message {
    $line = $Incoming.ReadLine()
    # The controller has gone. No catch block stops this, and every finally block runs.
    if ($null -eq $line) { exit 0 }
    Read-Json $line
}

function Receive-Chunks([IO.Stream]$Into) {
    # Reads one content to its end even if it cannot be written, to keep the channel in step.
    $problem = $null
    while (($chunk = Receive-Message).size) {
        $bytes = [Convert]::FromBase64String($chunk.base64)
        if (-not $problem) { try { $Into.Write($bytes, 0, $bytes.Length) } catch { $problem = $_ } }
    }
    if ($problem) { throw $problem }
}
