# Running the job from the task scheduler, where the end of a connection cannot end it.

$TaskName = 'orch-upgrade-agent'
$TaskStartTimeout = 15
$PowerShellProgram = "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe"
$PowerShellOptions = '-NoProfile -NonInteractive -ExecutionPolicy Bypass -File'

function Invoke-Scheduler([string[]]$Words) {
    # Outputs whether it claimed success.
    $line = ($Words + '/tn', $TaskName).ForEach{ Format-Argument $_ } -join ' '
    try { (Invoke-Program "$env:SystemRoot\System32\schtasks.exe" $line -Timeout 30).Code -eq 0 } catch { $false }
}

function Start-Detached([string]$Id) {
    # Outputs whether the task has taken the job. An exit code of 0 does not prove that.
    $command = "$PowerShellProgram $PowerShellOptions `"$(Get-UpgradePath 'worker.ps1')`" $Id"
    # A time that has passed, so that it runs only when told to.
    if (-not (Invoke-Scheduler '/create', '/f', '/sc', 'once', '/st', '00:00', '/ru', 'SYSTEM', '/rl', 'highest', '/tr', $command)) { return $false }
    (Invoke-Scheduler '/run') -and (Wait-Until { -not (Test-Record 'job') } $TaskStartTimeout)
}

function Remove-Task {
    # This does not end a task that is running.
    $null = Invoke-Scheduler '/delete', '/f'
}

function Start-Worker([string]$Folder, [string]$Id) {
    $global:ErrorActionPreference = 'Stop'
    $env:ORCH_STATE_DIR = [IO.Path]::GetDirectoryName($Folder)
    $lock = Lock-Host (Get-StateFolder) $false $TaskStartTimeout
    try { Invoke-Job $Id; Remove-Task } finally { $lock.Dispose() }
}
