# The part that must not be left half done: pause, stop, install, put back, resume.
# It runs under the host's lock, from the task scheduler or else in the controller's session.

function Invoke-Job([string]$Id) {
    $job = Read-Record 'job'
    if ($job.id -ne $Id) { return }
    Remove-Record 'job'
    $saved = @{
        id = $Id; request = $job.request; plan = $job.plan; before = $job.before; wanted = $job.wanted
        services = @(); drift = @()
    }
    $result = New-Result $saved
    try {
        Suspend-Agent $job $saved
        $saved.installing = $true
        if ($job.post_install) { Write-Record "hook-$($job.plan.name)" @{ wanted = $job.wanted } }
        Write-Record 'saved' $saved
        if ($job.hook_only) { Write-Debug 'An earlier job has installed it.' }
        elseif ($job.plan.installer -eq 'msi') { Install-Msi $job $saved $result }
        else { Install-Executable $job $saved }
        if ($job.post_install -and (Test-Wanted $saved)) { Complete-Install $job $saved $result }
    } catch { $result.problems += ConvertTo-Problem $_ }
    finally { Complete-Job $saved $result $job.password }
}

function New-Result($Saved) {
    @{
        id = $Saved.id; request = $Saved.request; before = $Saved.before; wanted = $Saved.wanted
        drift = @($Saved.drift); problems = @(); warnings = @()
    }
}

function Test-Wanted($Saved) {
    $agent = Get-Agent $Saved.plan
    $agent.name -eq $Saved.wanted.name -and $agent.version -eq $Saved.wanted.version
}

function Suspend-Agent($Job, $Saved) {
    if ($Job.plan.is_puppet) {
        $Saved.pause = Resolve-PuppetPath 'agent_disabled_lockfile'
        Write-Record 'saved' $Saved
        Suspend-Puppet $Saved.pause
        Wait-PuppetRun $Job.run_timeout
    }
    # Only now, since that run may have changed them.
    $Saved.files = @(Get-PreservedFiles $Job.plan)
    $Saved.services = @(Get-AgentServices $Job.plan)
    $Saved.location = $Job.before.location
    $Saved.asked = $Job.asked
    if (-not $Job.before -and ($lost = Read-Record "lost-$($Job.plan.lineage)")) {
        $Saved.services, $Saved.location = $lost.services, $lost.location
    } elseif (-not $Job.before) { $Saved.asked['is_first_agent'] = $true }
    Write-Record 'saved' $Saved
    Stop-Agent $Job.plan $Saved.location $Job.run_timeout
}

function Install-Msi($Job, $Saved, $Result) {
    $properties = New-Map
    if ($Saved.location) { $properties['INSTALLDIR'] = $Saved.location }
    if ($Job.plan.is_puppet -and $Saved.services) {
        # What the MSI remembers is the mode that it was last given, not the one in force.
        $properties['PUPPET_AGENT_STARTUP_MODE'] = switch ($Saved.services[0].mode) { 'manual' { 'Manual' } 'false' { 'Disabled' } default { 'Automatic' } }
    }
    $kept = @($properties.Keys).ForEach{ Format-MsiOption $_ $properties[$_] } -join ' '
    foreach ($name in $Job.options.Keys) { $properties[$name] = $Job.options[$name] }
    $options = @($properties.Keys).ForEach{ Format-MsiOption $_ $properties[$_] } -join ' '
    $log = Get-UpgradePath 'install.log'
    [IO.File]::Delete($log)
    $ran = Invoke-Msiexec '/i' (Get-UpgradePath 'installer.msi') $options $log $Job.lock_timeout
    $Result.reboot_required = $ran.Code -in $RebootCodes
    $said = "msiexec exited with $(Format-InstallerCode $ran.Code)"
    if (Test-Wanted $Saved) {
        if ($ran.Code -in $RebootCodes + 0) { [IO.File]::Delete($log) }
        else { $Result.warnings += "$said, yet the agent is installed. The log is $log" }
        return
    }
    if ([IO.File]::Exists($log)) { $said += ". The log is $log" }
    if ($ran.Output) { $said += ":`n$($ran.Output)" }
    $kind = if ($ran.Code -eq $InstallerBusyCode) { 'manager-locked' } else { 'install' }
    $Result.problems += @{ kind = $kind; message = $said }
    if ($Job.has_fallback -and -not (Get-Agent $Saved.plan)) {
        $ran = Invoke-Msiexec '/i' (Get-UpgradePath 'fallback.msi') $kept (Get-UpgradePath 'fallback.log') $Job.lock_timeout
        $Result.warnings += "No agent was left, so the fallback MSI was run. It exited with $(Format-InstallerCode $ran.Code)"
        if ($ran.Code -in $RebootCodes) { $Result.reboot_required = $true }
    }
}

function Install-Executable($Job, $Saved) {
    # Staged beside the old one, so that the swap is a rename.
    $staged = "$($Saved.location).orch-new"
    try {
        Write-Flushed $staged ([IO.File]::ReadAllBytes((Get-UpgradePath 'installer.exe')))
        Move-Over $staged $Saved.location -KeepOld
    } catch { throw (New-Failure 'install' "cannot replace $($Saved.location): $($_.Exception.GetBaseException().Message)") }
    finally { [IO.File]::Delete($staged) }
}

function Undo-Executable($Saved, $Result) {
    # Outputs whether the old executable is back in place.
    $old = Get-DisplacedPath $Saved.location
    if (-not [IO.File]::Exists($old)) { return $false }
    $staged = "$($Saved.location).orch-new"
    try {
        Stop-Agent $Saved.plan $Saved.location $ServiceTimeout
        [IO.File]::Delete($staged)
        [IO.File]::Move($old, $staged)
        Move-Over $staged $Saved.location
    } catch {
        $Result.problems += ConvertTo-Problem $_ 'state'
        return $false
    }
    $Result.warnings += 'The service did not run with the new executable, so the old one was put back.'
    $true
}

function Complete-Install($Job, $Saved, $Result) {
    # The hook sees the files as they are meant to be, and what it makes of them stays.
    Add-AskedState $Saved
    foreach ($file in $Saved.files) { $Result.drift += @(Restore-File $file) }
    Invoke-Hook $Job
    $Saved.files = @(Get-PreservedFiles $Job.plan)
    Write-Record 'saved' $Saved
    Remove-Record "hook-$($Job.plan.name)"
}

function Invoke-Hook($Job) {
    $script = Get-UpgradePath 'post_install.ps1'
    # With a byte order mark, or 5.1 would read it as ANSI.
    [IO.File]::WriteAllText($script, "`$ErrorActionPreference = 'Stop'; $($Job.post_install)`nexit `$LASTEXITCODE", [Text.Encoding]::UTF8)
    $ran = Invoke-Program $PowerShellProgram "$PowerShellOptions `"$script`"" -Timeout $Job.install_timeout
    if ($ran.TimedOut) { throw (New-Failure 'hook' "the post-install hook did not end within $($Job.install_timeout) s") }
    if ($ran.Code) { throw (New-Failure 'hook' "the post-install hook exited with $($ran.Code): $($ran.Output.Trim())") }
}

function Complete-Job($Saved, $Result, [string]$Password) {
    $known = $Result.problems.Count
    $Result.restored = Restore-Host $Saved $Result $Password
    if ($Saved.plan.installer -eq 'executable' -and $Saved.location -and $Result.restored) {
        if ($Result.problems.Count -eq $known) { Remove-Displaced $Saved.location }
        elseif (Undo-Executable $Saved $Result) { $Result.restored = Restore-Host $Saved $Result $Password }
    }
    $Result.after = Get-Agent $Saved.plan
    $lost = "lost-$($Saved.plan.lineage)"
    if ($Result.after) { Remove-Record $lost }
    elseif ($Saved.before) { Write-Record $lost @{ services = $Saved.services; location = $Saved.location } }
    Write-Record 'result' $Result
    if ($Result.restored) { Remove-Record 'saved' }
    Remove-JobFiles
}

function Complete-CutJob([string]$Password, [double]$Timeout) {
    # Its process died, or could not put everything back.
    if (-not ($saved = Read-Record 'saved')) { return }
    if ($saved.installing -and $saved.plan.installer -eq 'msi' -and -not (Wait-Until { Test-InstallerIdle } $Timeout)) {
        throw (New-Failure 'locked' "Windows Installer is still busy after $Timeout s with an upgrade that was cut short. The agent stays paused until the next call")
    }
    $result = New-Result $saved
    $result.was_cut = $true
    Complete-Job $saved $result $Password
}

function Remove-JobFiles {
    foreach ($name in 'job.json', 'installer.msi', 'installer.exe', 'fallback.msi', 'post_install.ps1', 'worker.ps1') {
        # A virus scanner may hold one. The next upgrade tries again.
        try { [IO.File]::Delete((Get-UpgradePath $name)) } catch { Write-Debug "$name stays." }
    }
}
