# uses: ruby_folders
# uses: ruby_agent_lock
# The one Ruby process of a run, and the lines of JSON that pass over its stdin and stdout. After a
# crash it is started afresh, so that the crash costs only what was being asked.

$KeptPrinted = 600
# Puppet's Ruby must not get what a login has set up for another.
$ForOtherRubies = 'GEM_HOME', 'GEM_PATH', 'RUBYOPT'

function Use-RubyHelper($Settings) {
    # Takes on a request's facts and modules, beside the modules of earlier ones.
    $ruby = $Orch.Ruby
    if (-not $ruby.Close) {
        $ruby.Folders, $ruby.Modules, $ruby.Starts = @{}, (New-Map), 0
        $ruby.Close = { Stop-RubyHelper; Close-RubyFolders }
    }
    $Settings.helper['name'] = 'helper'
    $folders = @(Get-CodeFolders (@($Settings.helper) + $Settings.modules) $Settings.keep)
    $ruby.Script = [IO.Path]::Combine($folders[0], 'main.rb')
    for ($at = 1; $at -lt $folders.Length; $at++) { $ruby.Modules[$Settings.modules[$at - 1].name] = ConvertTo-RubyPath $folders[$at] }
    $ruby.Settings, $ruby.IsTold, $ruby.Files = $Settings, $false, $null
    if ($Settings['files']) {
        # What `puppet:///` URLs name may be a private key, so it does not outlast the run.
        $Settings.files['name'] = 'files'
        $ruby.Files = ConvertTo-RubyPath (Get-CodeFolders @($Settings.files) $false)
    }
}

function ConvertTo-RubyPath([string]$Path) { $Path.Replace('\', '/') }

function Start-RubyHelper {
    # Does nothing if it is running, and knows all that Use-RubyHelper has taken on.
    $ruby = $Orch.Ruby
    if (-not $ruby.Process) { Start-RubyProcess }
    if ($ruby.IsTold) { return }
    $ruby.IsTold = $true
    $scratch = ConvertTo-RubyPath (Get-ScratchFolder)
    # Some types keep records in Puppet's vardir from one run to the next.
    $kept = ConvertTo-RubyPath "$($Orch.StateFolder)/puppet"
    $vendored = ConvertTo-RubyPath "$($ruby.Puppet.Folder)/puppet/vendor_modules"
    $null = Request-Ruby @{
        op = 'configure'; scratch = $scratch; kept_vardir = $kept; vardir = $(if ($ruby.Settings.keep) { $kept } else { "$scratch/var" })
        modules = $ruby.Modules; files = $ruby.Files; without_links = $true; cloud_facts = $ruby.Settings.cloud_facts
        vendored = @(if ([IO.Directory]::Exists($vendored)) { $vendored })
    } -AsJson @{ facts = $ruby.Settings.facts }
}

function Start-RubyProcess {
    $ruby = $Orch.Ruby
    $base = $ruby.Puppet.Folder
    $own = [IO.Path]::Combine($base, 'puppet')
    $start = [Diagnostics.ProcessStartInfo]::new([IO.Path]::Combine($own, 'bin', 'ruby.exe'), "-W0 $(Format-Argument $ruby.Script) stdio")
    $start.UseShellExecute = $false
    $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $start.WorkingDirectory = $env:SystemRoot
    # What the agent's environment.bat sets.
    $variables = @{
        PL_BASEDIR = $base; PUPPET_DIR = $own; FACTER_env_windows_installdir = $base; RUBYLIB = ConvertTo-RubyPath "$own/lib"
        PATH = [IO.Path]::Combine($own, 'bin'), [IO.Path]::Combine($base, 'bin'), $env:PATH -join [IO.Path]::PathSeparator
        SSL_CERT_FILE = "$own\ssl\cert.pem"; SSL_CERT_DIR = "$own\ssl\certs"; OPENSSL_CONF = "$own\ssl\openssl.cnf"
    }
    foreach ($pair in $variables.GetEnumerator()) { $start.EnvironmentVariables[$pair.Key] = $pair.Value }
    foreach ($name in $ForOtherRubies) { $start.EnvironmentVariables.Remove($name) }
    $process = $ruby.Process = [Diagnostics.Process]::Start($start)
    $ruby.Replies = [IO.StreamReader]::new($process.StandardOutput.BaseStream, [Text.UTF8Encoding]::new($false), $false, 65536)
    $ruby.Buffer, $ruby.Printed, $ruby.IsTold, $ruby.AwaitsAnswer = [byte[]]::new(16KB), '', $false, $false
    $ruby.Printing = $process.StandardError.BaseStream.ReadAsync($ruby.Buffer, 0, 16KB)
    $ruby.Starts++
}

function Request-Ruby([hashtable]$Request, [double]$Timeout = $Orch.Ruby.Settings.read_timeout, [hashtable]$AsJson = @{}) {
    # Outputs the reply. The values of $AsJson are JSON already.
    $ruby = $Orch.Ruby
    $line = Format-Json $Request
    foreach ($pair in $AsJson.GetEnumerator()) { $line = "{`"$($pair.Key)`":$($pair.Value)," + $line.Substring(1) }
    $ruby.Printed = ''
    $reply = try { Read-Json (Invoke-Exchange ([Text.Encoding]::ASCII.GetBytes("$line`n")) $Timeout) } catch { Stop-RubyHelper -Now; throw }
    $ruby.AwaitsAnswer = $reply.Contains('change')
    if ($reply.Contains('fault')) { throw $reply.fault }
    $reply
}

function Invoke-Exchange([byte[]]$Bytes, [double]$Timeout) {
    # Nothing here may block: Ruby may be printing, or hanging, while it should read.
    $ruby = $Orch.Ruby
    $process = $ruby.Process
    $pipe = $process.StandardInput.BaseStream
    $writing = try { $pipe.WriteAsync($Bytes, 0, $Bytes.Length) } catch { $null }
    $reading = $ruby.Replies.ReadLineAsync()
    $clock = [Diagnostics.Stopwatch]::StartNew()
    while (-not $reading.IsCompleted) {
        if ($clock.Elapsed.TotalSeconds -ge $Timeout) { throw "Ruby gave no answer within $Timeout seconds and was ended; --ruby-timeout sets that limit" }
        $awaited = [Threading.Tasks.Task[]]@($reading, $writing, $ruby.Printing | Where-Object { $_ })
        # A program that it has started may hold the pipe after its end.
        if ([Threading.Tasks.Task]::WaitAny($awaited, 500) -lt 0 -and $process.HasExited) { break }
        if ($writing -and $writing.IsCompleted) {
            $writing = $null
            try { $pipe.Flush() } catch { Write-Debug 'Reading tells how it has ended.' }
        }
        Receive-Printed 0
    }
    if ($reading.Status -eq 'RanToCompletion' -and $null -ne $reading.Result) { return $reading.Result }
    Receive-Printed 200
    $how = if ($process.WaitForExit(2000)) { "ended with exit code $($process.ExitCode)" } else { 'hung up' }
    throw "Ruby $how$(if ($ruby.Printed.Trim()) { ": $($ruby.Printed.Trim())" })"
}

function Receive-Printed([int]$Milliseconds) {
    # Keeps the start of what Ruby prints, which is the cause if it crashes.
    $ruby = $Orch.Ruby
    if (-not $ruby.Printing -or [Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]]@($ruby.Printing), $Milliseconds) -lt 0) { return }
    $count = if ($ruby.Printing.IsFaulted) { 0 } else { $ruby.Printing.Result }
    $room = [Math]::Max(0, $KeptPrinted - $ruby.Printed.Length)
    $ruby.Printed += [Text.Encoding]::UTF8.GetString($ruby.Buffer, 0, [Math]::Min($count, $room))
    $ruby.Printing = if ($count) { $ruby.Process.StandardError.BaseStream.ReadAsync($ruby.Buffer, 0, 16KB) }
}

function Stop-RubyHelper([switch]$Now) {
    $process = $Orch.Ruby.Process
    if (-not $process) { return }
    try {
        if (-not $Now) {
            # It ends by itself once the providers have cleaned up.
            try { $process.StandardInput.Close() } catch { Write-Debug 'It has ended already.' }
            [void]$process.WaitForExit(5000)
        }
        # What a finished run has started may be meant to stay.
        if (-not $process.HasExited) { if ($Now) { Stop-ProcessTree $process } else { $process.Kill() } }
    } finally {
        Unlock-Agent
        $Orch.Ruby.Process = $null
    }
}
