# Pausing a Puppet or OpenVox agent by its lock files, which works while it has no program at all.

$PauseReason = 'orch upgrade-agent is upgrading this agent'

function Get-PuppetConfPath {
    [IO.Path]::Combine([Environment]::GetFolderPath('CommonApplicationData'), 'PuppetLabs\puppet\etc\puppet.conf')
}

function Read-Settings([byte[]]$Bytes) {
    # Outputs a map from "[section] name" to value.
    $settings, $section = (New-Map), 'main'
    if ($Bytes) {
        foreach ($line in [IO.StreamReader]::new([IO.MemoryStream]::new($Bytes)).ReadToEnd() -split '\r?\n') {
            if ($line -match '\A\s*\[(\w+)\]') { $section = $Matches[1] }
            elseif ($line -match '\A\s*(\w+)\s*=\s*(.*?)\s*\z') { $settings["[$section] $($Matches[1])"] = $Matches[2] }
        }
    }
    , $settings
}

function Resolve-PuppetPath([string]$Name, [int]$Depth) {
    $conf = Get-PuppetConfPath
    $confdir = [IO.Path]::GetDirectoryName($conf)
    $settings = Read-Settings $(if ([IO.File]::Exists($conf)) { , [IO.File]::ReadAllBytes($conf) })
    $default = @{
        confdir = $confdir
        vardir = [IO.Path]::GetDirectoryName($confdir) + '\cache'
        statedir = '$vardir\state'
        agent_disabled_lockfile = '$statedir\agent_disabled.lock'
        agent_catalog_run_lockfile = '$statedir\agent_catalog_run.lock'
    }[$Name]
    $value = @($settings["[agent] $Name"], $settings["[main] $Name"], $default).Where{ $_ } | Select-Object -First 1
    if (-not $value -or $Depth -gt 10) { throw "cannot find the agent's lock files: $conf does not say what `$$Name is" }
    # Without quotes, and without a suffix such as {owner = service}.
    $value = $value -replace '\s*\{[^}]*=[^}]*\}\z' -replace '\A["'']|["'']\z'
    $parts = $value -split '\$\{?(\w+)\}?'
    for ($at = 1; $at -lt $parts.Count; $at += 2) { $parts[$at] = Resolve-PuppetPath $parts[$at] ($Depth + 1) }
    (-join $parts).Replace('/', '\')
}

function Suspend-Puppet([string]$Lock) {
    # An operator's own pause stays as it is.
    if ([IO.File]::Exists($Lock)) { return }
    Write-Flushed $Lock ([Text.Encoding]::ASCII.GetBytes((Format-Json @{ disabled_message = $PauseReason })))
}

function Resume-Puppet([string]$Lock) {
    if ([IO.File]::Exists($Lock) -and [IO.File]::ReadAllText($Lock).Contains($PauseReason)) { [IO.File]::Delete($Lock) }
}

function Get-PuppetRun([string]$Lock) {
    # Outputs the PID of the run in progress. A process younger than the lock only inherited its number.
    try {
        $stream = [IO.FileStream]::new($Lock, 'Open', 'Read', 'ReadWrite, Delete')
        try { $id = [int][IO.StreamReader]::new($stream).ReadToEnd().Trim() } finally { $stream.Dispose() }
        $process = [Diagnostics.Process]::GetProcessById($id)
        $isOwner = $process.get_StartTime().ToUniversalTime() -le [IO.File]::GetLastWriteTimeUtc($Lock).AddSeconds(2)
        if ($id -and $isOwner -and -not $process.HasExited) { $id }
    } catch { Write-Debug 'There is no lock, or it is stale.' }
}

function Wait-PuppetRun([double]$Timeout) {
    $runLock = Resolve-PuppetPath 'agent_catalog_run_lockfile'
    if (-not (Wait-Until { -not (Get-PuppetRun $runLock) } $Timeout)) {
        throw (New-Failure 'busy' "an agent run (PID $(Get-PuppetRun $runLock)) is still in progress after $Timeout s")
    }
}
