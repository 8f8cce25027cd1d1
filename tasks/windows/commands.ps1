# Finding and running programs for providers.

$KeptOutput = 32MB

function Format-Argument([string]$Argument) {
    # One argument, quoted by the rules that the C runtime reads.
    if ($Argument -match '\A[^\s"]+\z') { return $Argument }
    '"' + ($Argument -replace '(\\*)"', '$1$1\"' -replace '(\\+)\z', '$1$1') + '"'
}

function Find-Program([string]$Name, [string[]]$Folders = ($env:PATH -split ';')) {
    # Where a program is. Without it the resource waits, and then fails saying why.
    if ($Name -match '[\\/]') { $Folders = @('.') }
    foreach ($folder in $Folders -ne '') {
        foreach ($extension in '.com', '.exe', '.bat', '.cmd', '') {
            $candidate = try { [IO.Path]::Combine($folder.Trim('"'), $Name + $extension) } catch { '' }
            if ([IO.File]::Exists($candidate)) { return [IO.Path]::GetFullPath($candidate) }
        }
    }
    throw (New-Unusable "the command '$Name' was not found")
}

function Invoke-Program {
    # Outputs Code, Output (stdout and stderr together) and TimedOut. $Arguments is a command line.
    # With -ErrorsApart, stderr is in Errors instead.
    param(
        [string]$Program, [string]$Arguments, [Collections.IDictionary]$Environment = @{},
        [string]$Folder = $env:SystemRoot, [string]$Stdin, [double]$Timeout, [switch]$ErrorsApart
    )
    $start = [Diagnostics.ProcessStartInfo]::new($Program, $Arguments)
    $start.UseShellExecute = $false
    $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $start.WorkingDirectory = $Folder
    foreach ($pair in $Environment.GetEnumerator()) { $start.EnvironmentVariables[$pair.Key] = $pair.Value }
    $process = [Diagnostics.Process]::Start($start)
    try {
        try { $process.StandardInput.Write($Stdin); $process.StandardInput.Close() }
        catch [IO.IOException] { Write-Debug 'It ended without reading its input.' }
        $output = [IO.MemoryStream]::new()
        $errors = if ($ErrorsApart) { [IO.MemoryStream]::new() } else { $output }
        Receive-ProgramOutput $process $Timeout $output $errors
        $timedOut = -not $process.HasExited
    } finally {
        if (-not $process.HasExited) { Stop-ProcessTree $process }
    }
    $done = @{ Code = $(if (-not $timedOut) { $process.ExitCode }); Output = ConvertFrom-ProgramOutput $output; TimedOut = $timedOut }
    if ($ErrorsApart) { $done.Errors = ConvertFrom-ProgramOutput $errors }
    $done
}

function Receive-ProgramOutput([Diagnostics.Process]$Process, [double]$Timeout, [IO.MemoryStream]$Output, [IO.MemoryStream]$Errors) {
    $pipes = @{ Stream = $Process.StandardOutput.BaseStream; Kept = $Output }, @{ Stream = $Process.StandardError.BaseStream; Kept = $Errors }
    foreach ($pipe in $pipes) {
        $pipe.Buffer = [byte[]]::new(64KB)
        $pipe.Read = $pipe.Stream.ReadAsync($pipe.Buffer, 0, 64KB)
    }
    $clock = [Diagnostics.Stopwatch]::StartNew()
    $deadline = if ($Timeout) { $Timeout } else { [double]::MaxValue }
    while ($clock.Elapsed.TotalSeconds -lt $deadline) {
        if (-not $pipes) {
            if ($Process.WaitForExit(100)) { break } else { continue }
        }
        # Something that it left running may hold the pipes for ever.
        if ($Process.HasExited) { $deadline = [Math]::Min($deadline, $clock.Elapsed.TotalSeconds + 0.5) }
        $ready = [Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]]@($pipes.Read), 100)
        if ($ready -lt 0) { continue }
        $pipe = $pipes[$ready]
        $count = $pipe.Read.Result
        if ($count) {
            if ($pipe.Kept.Length -gt $KeptOutput) { $pipe.Kept.SetLength(0) }
            $pipe.Kept.Write($pipe.Buffer, 0, $count)
            $pipe.Read = $pipe.Stream.ReadAsync($pipe.Buffer, 0, 64KB)
        } else { $pipes = @($pipes | Where-Object { $_ -ne $pipe }) }
    }
}

function ConvertFrom-ProgramOutput([IO.MemoryStream]$Kept) {
    try { [Text.UTF8Encoding]::new($false, $true).GetString($Kept.ToArray()) }
    catch { [Text.Encoding]::GetEncoding([cultureinfo]::CurrentCulture.TextInfo.OEMCodePage).GetString($Kept.ToArray()) }
}

function Stop-ProcessTree([Diagnostics.Process]$Process) {
    $start = [Diagnostics.ProcessStartInfo]::new("$env:SystemRoot\System32\taskkill.exe", "/F /T /PID $($Process.Id)")
    $start.UseShellExecute = $false
    $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    [void][Diagnostics.Process]::Start($start).WaitForExit(5000)
    if (-not $Process.WaitForExit(200)) { $Process.Kill() }
}
