# Keeping an installed Puppet agent and the Ruby helper from changing a host at the same time.
# The agent's lock is a file that holds a process id. Puppet heeds it while that is a ruby.exe.

function Get-AgentLockPath { "$env:ProgramData/PuppetLabs/puppet/cache/state/agent_catalog_run.lock" }

function Test-AgentAtWork {
    try {
        $id = [int][IO.File]::ReadAllText((Get-AgentLockPath))
        $id -ne $Orch.Ruby.Process.Id -and [Diagnostics.Process]::GetProcessById($id).ProcessName -like 'ruby*'
    } catch {
        # An agent may be writing its id just now.
        $file = [IO.FileInfo]::new((Get-AgentLockPath))
        $file.Exists -and $file.LastWriteTimeUtc -gt [DateTime]::UtcNow.AddSeconds(-1)
    }
}

function Wait-Agent([double]$Timeout) {
    $waited, $announced = [Diagnostics.Stopwatch]::StartNew(), $false
    while (Test-AgentAtWork) {
        if ($waited.Elapsed.TotalSeconds -ge $Timeout) {
            throw [TimeoutException]::new("Puppet's agent was still at work after the lock timeout ($(Get-AgentLockPath))")
        }
        if ($waited.Elapsed.TotalSeconds -ge 2 -and -not $announced) {
            Send-Warning "waiting for Puppet's agent on this host to finish its run"
            $announced = $true
        }
        [Threading.Thread]::Sleep(100)
    }
}

function Lock-Agent {
    # An agent that has never run has no such folder.
    $path = Get-AgentLockPath
    if (-not [IO.Directory]::Exists([IO.Path]::GetDirectoryName($path))) { return }
    try { [IO.File]::WriteAllText($path, "$($Orch.Ruby.Process.Id)") }
    catch { Send-Warning "Puppet's agent may start during this run: $(Format-Problem $_)" }
}

function Unlock-Agent {
    $path = Get-AgentLockPath
    try { if ([IO.File]::ReadAllText($path) -eq "$($Orch.Ruby.Process.Id)") { [IO.File]::Delete($path) } }
    catch { Write-Debug 'There is no lock.' }
}
