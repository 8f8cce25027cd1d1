# What comes of a reboot that a resource calls for. A plan has `message`, `timeout` and `apply`.
# It is noted in a volatile registry key, which Windows drops at the next boot and not before.

$NeededKey = 'SOFTWARE\orch-reboot-needed'
$SecondsToReport = 5
$LongestMessage = 512

function Get-NotedReboot($Resource) {
    $noted = (Read-MachineKey $NeededKey)[$Resource.RecordKey]
    if ($noted) { (Read-Json $noted).plan }
}

function Get-NeededReboot($Resource, $Plan) {
    # For a need that is there before this turn. Outputs a change only if orch may act on it.
    $Resource.RebootNeeded = $true
    if ($Orch.AllowReboot) { New-RebootChange $Resource $Plan } else { Suspend-ForReboot $Resource $Plan }
}

function New-RebootChange($Resource, $Plan) {
    if ($Orch.Reboot) { return }
    $note = if ($Orch.AllowReboot) { "$(Get-RebootDelay $Plan) s after the run" } else { 'is needed' }
    New-Change 'reboot' { param($call) Request-Reboot $call.Resource $call.Plan } @{ Resource = $Resource; Plan = $Plan } -Note $note
}

function Get-RebootDelay($Plan) { [Math]::Max([int]$Plan.timeout, $SecondsToReport) }

function Request-Reboot($Resource, $Plan) {
    $Resource.RebootNeeded = $true
    $kept = @{ timeout = $Plan.timeout; apply = $Plan.apply; message = $(if ($Resource.Sensitive) { 'Rebooting to finish a change' } else { $Plan.message }) }
    Write-RebootNote $Resource.RecordKey (Format-Json @{ version = 1; plan = $kept })
    if (-not $Orch.AllowReboot) { return Suspend-ForReboot $Resource $Plan }
    if ($Orch.Reboot) { return }
    $Resource.IsRebooting = $true
    $Orch.Reboot = @{ Plan = $Plan; Start = { param($reboot) Start-Reboot $reboot.Plan } }
    if ($Plan.apply -ne 'finished') { $Orch.Halted = 'the host is about to reboot' }
}

function Write-RebootNote([string]$Name, [string]$Note) {
    $key = [Microsoft.Win32.RegistryKey]::OpenBaseKey('LocalMachine', 'Registry64').CreateSubKey($NeededKey,
        [Microsoft.Win32.RegistryKeyPermissionCheck]::ReadWriteSubTree, [Microsoft.Win32.RegistryOptions]::Volatile)
    try { $key.SetValue($Name, $Note) } finally { $key.Dispose() }
}

function Suspend-ForReboot($Resource, $Plan) {
    Write-ResourceLog $Resource 'the host needs a reboot: reboot it, or run again with --allow-reboot' 'warning'
    if ($Plan.apply -ne 'finished' -and -not $Resource.Noop) { $Resource.HoldsBack = 'waits for a reboot' }
}

function Start-Reboot($Plan) {
    Send-Unsent
    $message = $Plan.message.Substring(0, [Math]::Min($Plan.message.Length, $LongestMessage))
    # p:4:1 is planned maintenance of an application.
    $done = Invoke-Program "$env:SystemRoot/System32/shutdown.exe" "/r /t $(Get-RebootDelay $Plan) /d p:4:1 /c $(Format-Argument $message)" -Timeout 60
    $isUnderWay, $isScheduled = 1115, 1190
    if ($done.Code -eq $isScheduled) { Send-Warning 'a shutdown or reboot was scheduled already, and stays as it is' }
    elseif ($done.Code -notin 0, $isUnderWay) { throw "the host is not rebooting: shutdown.exe exited with $($done.Code): $($done.Output.Trim())" }
}
