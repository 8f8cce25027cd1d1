# Unpacks a task or script from stdin and runs it. See orchestrator/actions/program/windows.py,
# which puts $orchMake, $orchRemove and $orchCall before this. A task sees these names, hence
# their prefix.
$ErrorActionPreference = 'Stop'
$orchInput = [IO.BinaryReader]::new($OrchStdin)

function Read-OrchValue {
    switch ([string] [char] $orchInput.ReadByte()) {
        'n' { return $null }
        't' { return $true }
        'f' { return $false }
        'i' { return $orchInput.ReadInt32() }
        'l' { return $orchInput.ReadInt64() }
        'd' { return $orchInput.ReadDouble() }
        's' { return [Text.Encoding]::UTF8.GetString($orchInput.ReadBytes($orchInput.ReadInt32())) }
        'a' {
            $items = [object[]]::new($orchInput.ReadInt32())
            for ($at = 0; $at -lt $items.Length; $at++) { $items[$at] = Read-OrchValue }
            return , $items
        }
        'h' {
            $table = @{}
            for ($left = $orchInput.ReadInt32(); $left; $left--) {
                $key = Read-OrchValue
                $table[$key] = Read-OrchValue
            }
            return $table
        }
    }
}

function Send-OrchMark([string] $Text) {
    [byte[]] $bytes = @(254) + [Text.Encoding]::ASCII.GetBytes($Text)
    $stream = [Console]::OpenStandardOutput()
    $stream.Write($bytes, 0, $bytes.Length)
    $stream.Flush()
}

function Receive-OrchFile([string] $Path, [long] $Size) {
    $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Path))
    $file = [IO.File]::Create($Path)
    try {
        while ($Size) {
            $bytes = $orchInput.ReadBytes([Math]::Min($Size, [long] 65536))
            if (-not $bytes.Length) { throw 'its files arrived incomplete' }
            $file.Write($bytes, 0, $bytes.Length)
            $Size -= $bytes.Length
        }
    } finally { $file.Dispose() }
}

function Invoke-OrchFolderStep([scriptblock] $Step) {
    $env:ORCH_PARENT, $env:ORCH_NAME = $orchJob.Parent, $orchJob.Name
    & $Step
    $env:ORCH_PARENT = $env:ORCH_NAME = $null
}

# Not `&`, which on 5.1 mangles quotes in arguments and recodes the output.
function Invoke-OrchProcess {
    $executable, $before, $after = $orchJob.Command
    $start = [Diagnostics.ProcessStartInfo]::new($executable, "$before`"$orchPath`"$after")
    $start.UseShellExecute = $false
    $start.RedirectStandardInput = $true
    try { $process = [Diagnostics.Process]::Start($start) } catch {
        throw "${executable}: $($_.Exception.GetBaseException().Message)"
    }
    Send-OrchMark $orchJob.Ready
    # It is free to end without reading.
    try { $process.StandardInput.Write($orchJob.Stdin); $process.StandardInput.Close() } catch { }
    $process.WaitForExit()
    $process.ExitCode
}

# Tasks written for Bolt count on finding an installed agent's ruby.exe and puppet.bat.
function Add-OrchAgentPath {
    $key = 'HKEY_LOCAL_MACHINE\Software\Puppet Labs\Puppet'
    $agent = [Microsoft.Win32.Registry]::GetValue($key, 'RememberedInstallDir64', $null)
    if (-not $agent) { $agent = "$env:ProgramFiles\Puppet Labs\Puppet" }
    foreach ($folder in 'bin', 'puppet\bin') {
        $folder = [IO.Path]::Combine($agent, $folder)
        if ([IO.Directory]::Exists($folder)) { $env:PATH += ";$folder" }
    }
}

$orchJob = Read-OrchValue
if (-not $orchJob.Parent) { $orchJob.Parent = [IO.Path]::GetTempPath() }
$orchFolder = Invoke-OrchFolderStep $orchMake
try {
    foreach ($orchFile in $orchJob.Files) {
        Receive-OrchFile ([IO.Path]::Combine($orchFolder, $orchFile[0])) $orchFile[1]
    }
    $orchPath = [IO.Path]::Combine($orchFolder, $orchJob.Path.Replace('/', '\'))
    $orchNamed = $orchJob.Named
    if ($orchJob.TellFolder) {
        $env:PSModulePath += ";$orchFolder"
        $orchHelper = [IO.Path]::Combine($orchFolder, 'powershell_task_helper\files')
        if ([IO.Directory]::Exists($orchHelper)) { $env:PSModulePath += ";$orchHelper" }
        if ($orchJob.ByName) { $orchNamed['_installdir'] = $orchFolder }
        if ($orchJob.ByEnvironment) { $env:PT__installdir = $orchFolder }
        if ($orchJob.Stdin) {
            $orchJob.Stdin = $orchJob.Stdin.Remove($orchJob.Stdin.Length - 1) +
                ',"_installdir":"' + $orchFolder.Replace('\', '\\') + '"}'
        }
    }
    foreach ($orchPair in $orchJob.Variables.GetEnumerator()) {
        [Environment]::SetEnvironmentVariable($orchPair.Key, $orchPair.Value)
    }
    Add-OrchAgentPath
    $orchArguments, $orchOnlyDeclared = $orchJob.Arguments, $orchJob.OnlyDeclared
    if ($orchJob.Relay) {
        $orchJob.Stdin = [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes(
            [Management.Automation.PSSerializer]::Serialize(@($orchPath, $orchNamed, $orchArguments, $orchOnlyDeclared), 100)))
        $orchPath = [IO.Path]::Combine($orchFolder, '.orch-relay.ps1')
        [IO.File]::WriteAllText($orchPath, $orchJob.Relay)
    }
    if ($orchJob.Command) { exit (Invoke-OrchProcess) }
    Send-OrchMark $orchJob.Ready
    . $orchCall
} finally {
    # The controller tries again, and warns, if this mark stays out.
    if ($orchJob.Cleanup) {
        try { Invoke-OrchFolderStep $orchRemove; Send-OrchMark $orchJob.Removed } catch { }
    }
}
