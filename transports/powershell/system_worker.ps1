# Runs as SYSTEM, from the task scheduler. It starts a PowerShell on system_relay.ps1's pipes, and
# ends that with all its children if the relay goes first.
$ErrorActionPreference = 'Stop'
$name = [IO.Path]::GetFileName($PSScriptRoot)
$proof = [IO.File]::ReadAllText("$PSScriptRoot\proof")
try {
    $control, $in, $out, $err = 'control', 'in', 'out', 'err' | ForEach-Object {
        # Anonymous, so that whoever has the other end cannot act as SYSTEM.
        $pipe = [IO.Pipes.NamedPipeClientStream]::new('.', "$name-$_", [IO.Pipes.PipeDirection]::InOut,
            [IO.Pipes.PipeOptions]::Asynchronous, [Security.Principal.TokenImpersonationLevel]::Anonymous)
        $pipe.Connect(5000)
        $pipe
    }
    $reader = [IO.BinaryReader]::new($control)
    if ($reader.ReadString() -cne $proof) { exit 1 }
} finally {
    # The relay was killed before it had cleaned up.
    if ([IO.Directory]::Exists($PSScriptRoot)) {
        $null = Start-Process "$env:SystemRoot\System32\schtasks.exe" "/delete /f /tn $name" -WindowStyle Hidden
        try { [IO.Directory]::Delete($PSScriptRoot, $true) } catch { Write-Debug 'A virus scanner holds it.' }
    }
}

# Where UTF-8 is the system's code page, .NET Framework would start the child's stdin with a BOM.
try { [Console]::InputEncoding = [Text.UTF8Encoding]::new($false) } catch { }
$start = [Diagnostics.ProcessStartInfo]::new("$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe", $reader.ReadString())
$start.UseShellExecute = $false
$start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
# For the runner, which must keep this login working.
$env:ORCH_LOGIN_NAME = $reader.ReadString()
$env:ORCH_LOGIN_SID = $reader.ReadString()
$child = [Diagnostics.Process]::Start($start)

# The stream that .NET gives has a buffer, in which a short line would stay.
$stdin = [IO.FileStream]::new($child.StandardInput.BaseStream.SafeFileHandle, [IO.FileAccess]::Write, 1)
$feeding = $in.CopyToAsync($stdin)
$draining = [Threading.Tasks.Task]::WhenAll([Threading.Tasks.Task[]] @(
    $child.StandardOutput.BaseStream.CopyToAsync($out), $child.StandardError.BaseStream.CopyToAsync($err)))
$abandoned = $control.ReadAsync([byte[]]::new(1), 0, 1)
if ([Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]] @($abandoned, $draining, $feeding)) -eq 2) {
    # A relay that dies closes every pipe. Its input must not look complete then.
    if (-not $abandoned.Wait(100)) { $stdin.Dispose() }
    $null = [Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]] @($abandoned, $draining))
}
while (-not ($abandoned.IsCompleted -or $child.WaitForExit(100))) { }
if (-not $child.HasExited) {
    [Diagnostics.Process]::Start("$env:SystemRoot\System32\taskkill.exe", "/F /T /PID $($child.Id)").WaitForExit()
} elseif (-not $abandoned.IsCompleted) {
    [IO.BinaryWriter]::new($control).Write([int] $child.ExitCode)
}
$out.Dispose()
$err.Dispose()
