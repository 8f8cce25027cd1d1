# Answers the controller's requests. The host's lock is never held while it waits for the next one:
# WinRM keeps a process alive for a long time after its controller has gone.

function Start-Session {
    $global:ErrorActionPreference = $ErrorActionPreference = 'Stop'
    while ($true) {
        $request = Receive-Message
        try {
            $reply = switch ($request.op) {
                'survey' { Get-Survey $request }
                'check' { Get-CheckedInstaller $request.plan $request.source }
                'install' { Invoke-Install $request }
                'confirm' { Confirm-Result $request.id }
                'run_agent' { Invoke-AgentRun $request }
            }
            Send-Message @{ event = 'reply'; value = $reply }
        } catch { Send-Message @{ event = 'error'; value = ConvertTo-Problem $_ } }
    }
}

function Lock-Upgrade([bool]$Noop, [double]$Timeout) {
    try { Lock-Host (Get-StateFolder) $Noop $Timeout }
    catch [TimeoutException] {
        throw (New-Failure 'locked' "another upgrade or orch run is still in progress on this host after $Timeout s")
    }
}

function Get-Survey($Request) {
    if (-not (Test-Elevated)) { throw (New-Failure 'not-root' 'upgrading an agent needs an administrator') }
    # A host that needs nothing gets no state folder.
    $isReadOnly = $Request.noop -or -not [IO.Directory]::Exists((Get-StateFolder))
    $lock = Lock-Upgrade $isReadOnly $Request.lock_timeout
    try {
        if (-not $isReadOnly) { Complete-CutJob $Request.password $Request.lock_timeout }
        $agent = Get-Agent $Request.plan
        $services = if ($agent) { Get-AgentServices $Request.plan } else { (Read-Record "lost-$($Request.plan.lineage)").services }
        $fips = [Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Lsa\FipsAlgorithmPolicy', 'Enabled', 0)
        @{
            agent = $agent; earlier = Read-Record 'result'; unfinished = Test-Record 'saved'
            hook_owed_for = (Read-Record "hook-$($Request.plan.name)").wanted
            password_accounts = @(foreach ($service in $services) { if (Test-NeedsPassword $service.account) { $service.account } })
            is_64_bit = [Environment]::Is64BitOperatingSystem; release = [Environment]::OSVersion.Version.Major; fips = $fips -eq 1
        }
    } finally { if ($lock) { $lock.Dispose() } }
}

function Submit-Job($Request) {
    $job = $Request.job
    $lock = Lock-Upgrade $false 1
    try {
        $agent = Get-Agent $job.plan
        if ((Test-Record 'saved') -or $agent.name -ne $job.before.name -or $agent.version -ne $job.before.version) {
            throw (New-Failure 'locked' 'another upgrade has been at work on this host since this one began')
        }
        [void][IO.Directory]::CreateDirectory((Get-UpgradePath ''))
        Remove-JobFiles
        Remove-Record 'result'
        foreach ($path in $Request.files) { [IO.File]::Move($path, (Get-UpgradePath ([IO.Path]::GetFileName($path)))) }
        [IO.File]::WriteAllText((Get-UpgradePath 'worker.ps1'), $Request.worker)
        Write-Record 'job' $job
    } finally { $lock.Dispose() }
}

function Invoke-Install($Request) {
    $job = $Request.job
    Submit-Job $Request
    if (-not (Start-Detached $job.id)) {
        Send-Warning 'the task scheduler did not start the install, so it runs attached to this connection'
    }
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while (-not ($lock = try { Lock-Host (Get-StateFolder) $false 1 } catch [TimeoutException] { $null })) {
        if ($waited.Elapsed.TotalSeconds -ge $job.run_timeout + $job.lock_timeout + $job.install_timeout) {
            throw (New-Failure 'timeout' 'the install is still running on the target. Call again to pick up its result')
        }
    }
    try {
        # This does nothing if the task took the job, however late.
        Invoke-Job $job.id
        Remove-Task
        if (-not (Test-Record 'result')) { Complete-CutJob $job.password $job.lock_timeout }
        $result = Read-Record 'result'
        if ($result.id -ne $job.id) { throw (New-Failure 'locked' 'another upgrade took over on this host') }
        $result
    } finally { $lock.Dispose() }
}

function Confirm-Result([string]$Id) {
    # It stays readable for one more controller, which may be waiting for the same install.
    $lock = try { Lock-Host (Get-StateFolder) $false 1 } catch [TimeoutException] { return }
    try {
        $result = Read-Record 'result'
        if ($result.id -eq $Id) { $result['reported'] = $true; Write-Record 'result' $result }
    } finally { $lock.Dispose() }
}

function Invoke-AgentRun($Request) {
    $puppet = "$((Get-Agent $Request.plan).location)\bin\puppet.bat"
    if (-not [IO.File]::Exists($puppet)) { throw (New-Failure 'run' "cannot run the agent: there is no $puppet") }
    # The service starts a run of its own as soon as it is back.
    Wait-PuppetRun $Request.timeout
    $line = "/d /s /c `"`"$puppet`" agent --onetime --no-daemonize --no-splay --no-usecacheonfailure --detailed-exitcodes`""
    $ran = Invoke-Program "$env:SystemRoot\System32\cmd.exe" $line -Timeout $Request.timeout
    @{ code = $ran.Code; agent = Get-Agent $Request.plan }
}
