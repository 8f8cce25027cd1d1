# Has the task scheduler start system_worker.ps1 as SYSTEM, and joins this process's stdin, stdout
# and stderr to it by named pipes. So the script and its secrets touch no disk and no command line.
$ErrorActionPreference = 'Stop'
$me = [Security.Principal.WindowsIdentity]::GetCurrent()
if (-not ([Security.Principal.WindowsPrincipal] $me).IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)) {
    throw "$($me.Name) is not an administrator, or User Account Control has taken that from this login"
}
$name = 'orch-system-' + [Guid]::NewGuid().ToString('N')
$startSeconds = 90

function New-Pipe([string] $Role) {
    $acl = [IO.Pipes.PipeSecurity]::new()
    $acl.SetSecurityDescriptorSddlForm('D:P(A;;FA;;;SY)(A;;FA;;;BA)', 'Access')
    # One instance only, so that this fails if somebody else has the name.
    if ($PSVersionTable.PSVersion.Major -le 5) {
        [IO.Pipes.NamedPipeServerStream]::new("$name-$Role", 'InOut', 1, 'Byte', 'Asynchronous', 65536, 65536, $acl)
    } else {
        [IO.Pipes.NamedPipeServerStreamAcl]::Create("$name-$Role", 'InOut', 1, 'Byte', 'Asynchronous', 65536, 65536, $acl, 'None', 0)
    }
}

function New-PrivateFolder {
    # Not the login's own %TEMP%, which its programs could write without being elevated.
    $folder = [IO.DirectoryInfo]::new("$env:SystemRoot\Temp\$name")
    $acl = [Security.AccessControl.DirectorySecurity]::new()
    $acl.SetSecurityDescriptorSddlForm('O:BAD:P(A;OICI;FA;;;BA)(A;OICI;FA;;;SY)', 'Owner, Access')
    if ($PSVersionTable.PSVersion.Major -le 5) { $folder.Create($acl) } else { [IO.FileSystemAclExtensions]::Create($folder, $acl) }
    $folder.FullName
}

function Invoke-Scheduler([string] $Arguments) {
    # Outputs its complaint, if it failed.
    $start = [Diagnostics.ProcessStartInfo]::new("$env:SystemRoot\System32\schtasks.exe", "$Arguments /tn $name")
    $start.UseShellExecute = $false
    $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $process = [Diagnostics.Process]::Start($start)
    $process.StandardInput.Close()
    $said = $process.StandardError.ReadToEndAsync()
    $process.WaitForExit()
    if ($process.ExitCode) { $null = $said.Wait(2000); "exit code $($process.ExitCode) $(if ($said.IsCompleted) { $said.Result })" }
}

function Format-Task([string] $Worker) {
    # No trigger, so it runs only when told to. By default a task would not start on battery, would
    # end after three days, and would have a low priority.
    $program = [Security.SecurityElement]::Escape("$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe")
    '<?xml version="1.0" encoding="UTF-16"?>' +
    '<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task"><Principals>' +
    '<Principal id="System"><UserId>S-1-5-18</UserId><RunLevel>HighestAvailable</RunLevel></Principal></Principals>' +
    '<Settings><DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries><StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>' +
    '<ExecutionTimeLimit>PT0S</ExecutionTimeLimit><Priority>4</Priority></Settings>' +
    "<Actions Context=`"System`"><Exec><Command>$program</Command><Arguments>-NoProfile -NonInteractive " +
    "-ExecutionPolicy Bypass -File `"$([Security.SecurityElement]::Escape($Worker))`"</Arguments></Exec></Actions></Task>"
}

# The folder comes first: a pipe's name can be listed by anybody, who could then take the folder's.
$folder = New-PrivateFolder
try {
    $control, $in, $out, $err = 'control', 'in', 'out', 'err' | ForEach-Object { New-Pipe $_ }
    [Threading.Tasks.Task[]] $connecting = $control, $in, $out, $err | ForEach-Object { $_.WaitForConnectionAsync() }
    # By this the worker knows that the pipes are this process's, and not those of somebody who
    # took their names after it had died.
    $proof = [Guid]::NewGuid().ToString('N')
    [IO.File]::WriteAllText("$folder\proof", $proof)
    [IO.File]::WriteAllText("$folder\worker.ps1", $env:ORCH_WORKER)
    [IO.File]::WriteAllText("$folder\task.xml", (Format-Task "$folder\worker.ps1"), [Text.Encoding]::Unicode)
    if ($said = Invoke-Scheduler "/create /f /xml `"$folder\task.xml`"") { throw "the task scheduler refused the task: $said" }
    if ($said = Invoke-Scheduler '/run') { throw "the task scheduler did not run the task: $said" }
    if (-not [Threading.Tasks.Task]::WaitAll($connecting, 1000 * $startSeconds)) {
        throw "the scheduled task did not start within $startSeconds s. A policy may forbid tasks or unsigned scripts"
    }
} finally {
    # This does not end a task that is running.
    try { $null = Invoke-Scheduler '/delete /f' } finally {
        try { [IO.Directory]::Delete($folder, $true) } catch { Write-Debug 'The worker tries again.' }
    }
}

$writer = [IO.BinaryWriter]::new($control)
foreach ($text in $proof, $env:ORCH_ARGUMENTS, $me.Name, $me.User.Value) { $writer.Write([string] $text) }
$feeding = $OrchStdin.CopyToAsync($in)
$draining = [Threading.Tasks.Task]::WhenAll([Threading.Tasks.Task[]] @(
    $out.CopyToAsync([Console]::OpenStandardOutput()), $err.CopyToAsync([Console]::OpenStandardError())))
if ([Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]] @($feeding, $draining)) -eq 0) { $in.Dispose() }
$draining.Wait()
try { $code = [IO.BinaryReader]::new($control).ReadInt32() } catch { throw 'the process that ran as SYSTEM was ended' }
exit $code
