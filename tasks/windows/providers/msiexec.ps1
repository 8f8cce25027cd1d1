# Running Windows Installer, and what installers' exit codes mean. This file needs nothing of the runner.

$RebootCodes = 3010, 1641
$InstallerBusyCode = 1618

function Format-MsiOption([string]$Name, [string]$Value) {
    # msiexec takes NAME="a value", with quotes doubled, and not "NAME=a value" as other programs do.
    # Without $Name, $Value is a switch, an argument, or properties written out.
    if (-not $Name) {
        $isWrittenOut = $Value -match '\A(\s*[\w.]+=("([^"]|"")*"|[^\s"]*)(?=\s|\z))+\s*\z'
        if ($isWrittenOut -or $Value -match '\A(\S*|[/-].*|"[^"]*")\z') { return $Value }
        if ($Value -notmatch '\A([\w.]+)=(.*)\z') { return '"' + $Value + '"' }
        $Name, $Value = $Matches[1], $Matches[2]
    }
    if ($Value -match '\A([^\s"]+|"[^"]*")\z') { return "$Name=$Value" }
    $Name + '="' + $Value.Replace('"', '""') + '"'
}

function Invoke-WhenInstallerFree([scriptblock]$Run, $Data, [double]$BusyTimeout) {
    # Outputs what `& $Run $Data` does, trying again while its Code says that another install runs.
    $waited = [Diagnostics.Stopwatch]::StartNew()
    for ($pause = 0.5; ; $pause = [Math]::Min($pause * 2, 10.0)) {
        $result = & $Run $Data
        $left = $BusyTimeout - $waited.Elapsed.TotalSeconds
        if ($result.Code -ne $InstallerBusyCode -or $left -le 0) { return $result }
        [Threading.Thread]::Sleep([int](1000 * [Math]::Min($pause, $left)))
    }
}

function Invoke-Msiexec([string]$Action, [string]$Product, [string]$Options, [string]$Log, [double]$BusyTimeout) {
    # $Action is /i or /x. Outputs Code and, after a failure, the log's account of it as Output.
    # The log holds every property, passwords too: put it in a private folder, and remove it.
    $hasOwnLog = $Options -match '(\A|\s)[/-](log|l[iwearucmopvx+!*]*)\s'
    $logging = if (-not $hasOwnLog) { "/l*v `"$Log`"" }
    $run = {
        param([string]$arguments)
        $start = [Diagnostics.ProcessStartInfo]::new("$env:SystemRoot\System32\msiexec.exe", $arguments)
        $start.UseShellExecute = $false
        $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
        $process = [Diagnostics.Process]::Start($start)
        try {
            $process.StandardInput.Close()
            foreach ($pipe in $process.StandardOutput, $process.StandardError) { [void]$pipe.BaseStream.CopyToAsync([IO.Stream]::Null) }
            $process.WaitForExit()
            @{ Code = $process.ExitCode }
        } finally { $process.Dispose() }
    }
    $result = Invoke-WhenInstallerFree $run "$Action `"$Product`" /qn /norestart $logging $Options".TrimEnd() $BusyTimeout
    if ($result.Code -notin $RebootCodes + 0 -and [IO.File]::Exists($Log)) { $result.Output = Read-MsiFailure $Log }
    $result
}

function Read-MsiFailure([string]$Log) {
    # The lines that name an error, or else the last ones, before the first action that failed.
    $stream = [IO.FileStream]::new($Log, 'Open', 'Read', 'ReadWrite, Delete')
    # A byte order mark, which UTF-16 logs have, overrides the code page.
    $reader = [IO.StreamReader]::new($stream, [Text.Encoding]::GetEncoding([cultureinfo]::CurrentCulture.TextInfo.ANSICodePage), $true)
    try { $text = $reader.ReadToEnd() } finally { $reader.Dispose() }
    $failed = [regex]::Match($text, 'Return value (3|1603)\b\.?')
    if ($failed.Success) { $text = $text.Substring(0, $failed.Index + $failed.Length) }
    $private = 'Command ?Line|PROPERTY CHANGE|\AProperty\(|CustomActionData|Executing op:|passw'
    $lines = @($text -split '\r?\n' -match '\S' -notmatch $private | Select-Object -Last 40)
    $causes = @($lines -match '\berror\b|Product: .* -- ' -notmatch 'Note: 1: ')
    $shown = if ($causes -and $failed.Success) { @($causes | Select-Object -Last 5) + $lines[-1] }
    elseif ($causes) { $causes | Select-Object -Last 5 }
    else { $lines | Select-Object -Last 5 }
    @($shown | Select-Object -Unique) -replace '\AMSI \(.\) \(.*?\) \[.*?\]: ' -join "`n"
}

function Format-InstallerCode([int]$Code) {
    $meaning = @{
        1601 = 'the Windows Installer service cannot be reached'
        1602 = 'it was cancelled'
        1603 = 'a fatal error'
        1605 = 'the product is not installed'
        1612 = 'the original package is no longer available'
        1618 = 'another installation is still in progress'
        1619 = 'the package cannot be opened'
        1620 = 'the file is not a valid package'
        1625 = 'a system policy forbids it'
        1633 = 'the package is for another platform'
        1638 = 'another version of the product is installed'
        1639 = 'an option is not valid'
    }[$Code]
    if ($meaning) { "$Code ($meaning)" } else { "$Code" }
}
