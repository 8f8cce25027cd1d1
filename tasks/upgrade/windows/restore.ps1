# Putting back what saved.json lists. Every step can be repeated, so a later call can finish it.

$ServiceTimeout = 60
# Other settings may be secrets, so only their names are reported.
$ShownSettings = '\] (environment|server|server_list|ca_server|certname|serverport|masterport)\z'

# The MSI could set the account too, but only with the password on its command line.
$ServiceAccountSource = @'
using System;
using System.ComponentModel;
using System.Runtime.InteropServices;

public static class OrchServiceAccount {
    const uint NoChange = 0xFFFFFFFF;

    [DllImport("advapi32", CharSet = CharSet.Unicode, SetLastError = true)]
    static extern bool ChangeServiceConfigW(SafeHandle service, uint type, uint start, uint onError,
        string path, string group, IntPtr tag, string needs, string user, string password, string title);

    public static void Set(SafeHandle service, string user, string password) {
        if (password == "" && user.EndsWith("$")) password = null;
        if (!ChangeServiceConfigW(service, NoChange, NoChange, NoChange, null, null, IntPtr.Zero, null, user, password, null))
            throw new Win32Exception();
    }
}
'@

function Test-NeedsPassword([string]$Account) {
    $Account -notmatch '\A(LocalSystem\z|NT AUTHORITY\\|NT SERVICE\\)|\$\z'
}

function Get-PreservedFiles($Plan) {
    $paths = @($Plan.preserve.ForEach{ [Environment]::ExpandEnvironmentVariables($_) })
    if ($Plan.is_puppet -and (Get-PuppetConfPath) -notin $paths) { $paths += Get-PuppetConfPath }
    foreach ($path in $paths) {
        if ([IO.Directory]::Exists($path)) { throw "$path is a folder, and on Windows a profile can preserve only files" }
        @{ path = $path; base64 = Read-Base64 $path }
    }
}

function Read-Base64([string]$Path) {
    if ([IO.File]::Exists($Path)) { [Convert]::ToBase64String([IO.File]::ReadAllBytes($Path)) } else { $null }
}

function Restore-File($File) {
    # Outputs the drift that it undid.
    $found = Read-Base64 $File.path
    if ([string]::Equals($found, $File.base64) -and ($null -eq $found) -eq ($null -eq $File.base64)) { return }
    $bytes = [Convert]::FromBase64String($File.base64)
    if ($null -eq $File.base64) { [IO.File]::Delete($File.path) } else { Write-Flushed $File.path $bytes }
    $before, $after = (Read-Settings $bytes), (Read-Settings ([Convert]::FromBase64String($found)))
    $changes = foreach ($name in @($before.Keys) + @($after.Keys) | Select-Object -Unique) {
        if ($before[$name] -ceq $after[$name]) { continue }
        if (-not $after.Contains($name)) { "$name was removed" }
        elseif ($name -match $ShownSettings) { "$name was set to $($after[$name])" }
        else { "$name was set" }
    }
    if (-not $changes) { $changes = if ($null -eq $File.base64) { 'it was created' } else { 'it was rewritten' } }
    foreach ($change in $changes) { "$([IO.Path]::GetFileName($File.path)): $change" }
}

function Restore-Service($Plan, $Wanted, [string]$Password) {
    $name = $Wanted.name
    $now = Get-AgentServices $Plan | Where-Object { $_.name -eq $name }
    # Later versions drop services, as OpenVox did pxp-agent.
    if (-not $now) { return }
    # The MSI is never given the password of an account that it was asked for.
    if ($now.account -ne $Wanted.account -or ($Wanted.lacks_password -and $Password)) { Set-ServiceAccount $name $Wanted.account $Password }
    $mode = $now.mode
    try {
        if ($Wanted.status -eq 'Stopped') { Stop-ServiceNow $name $ServiceTimeout }
        elseif ($now.status -ne $Wanted.status) {
            # A service can be running although it is disabled.
            if ($mode -eq 'false') { Set-ServiceStartMode $name ($mode = 'manual') }
            Start-ServiceNow $name $ServiceTimeout
            if (Wait-Until { (Get-ServiceState $name).Status -ne 'Running' } 1) { throw "the service '$name' did not stay up; see the System event log" }
            if ($Wanted.status -eq 'Paused') { Send-ServiceControl $name 'Pause' }
        }
    } finally { if ($mode -ne $Wanted.mode) { Set-ServiceStartMode $name $Wanted.mode } }
}

function Set-ServiceAccount([string]$Name, [string]$Account, [string]$Password) {
    if (-not (Test-NeedsPassword $Account)) { $Password = '' }
    elseif (-not $Password) { throw (New-Failure 'needs-password' "the service '$Name' needs the password of $Account") }
    if (-not ('OrchServiceAccount' -as [type])) { Add-Type -TypeDefinition $ServiceAccountSource }
    $controller = [ServiceProcess.ServiceController]::new($Name)
    try {
        $handle = $controller.get_ServiceHandle()
        try { [OrchServiceAccount]::Set($handle, $Account, $Password) } finally { $handle.Dispose() }
    } catch { throw "cannot make the service '$Name' run as ${Account}: $($_.Exception.GetBaseException().Message)" }
    finally { $controller.Dispose() }
}

function Restore-Host($Saved, $Result, [string]$Password) {
    # Adds drift and problems to $Result, and outputs whether nothing is left for a later call.
    $plan, $isDone = $Saved.plan, $true
    if ($Saved.installing) {
        Add-AskedState $Saved
        # The installer has started the agent, which has read the configuration as it then was.
        $known = @($Saved.services.ForEach{ $_.name })
        $Saved['services'] = @($Saved.services) + @(Get-AgentServices $plan | Where-Object { $_.name -notin $known })
        $steps = @({ Stop-Agent $plan $Saved.location $ServiceTimeout }) + @($Saved.files)
        foreach ($step in $steps) {
            try { if ($step -is [scriptblock]) { & $step } else { $Result.drift += @(Restore-File $step) } }
            catch { $Result.problems += ConvertTo-Problem $_ 'state'; $isDone = $false }
        }
        if (-not $isDone) { return $false }
        $Saved['installing'] = $false
        $Saved['drift'] = $Result.drift
        Write-Record 'saved' $Saved
    }
    foreach ($service in $Saved.services) {
        try { Restore-Service $plan $service $Password }
        catch {
            $Result.problems += ($problem = ConvertTo-Problem $_ 'state')
            if ($problem.kind -eq 'needs-password') { $isDone = $false }
        }
        # It is finishing a job, and can be started only after that.
        if ($service.status -ne 'Stopped' -and (Get-ServiceState $service.name).Status -eq 'StopPending') { $isDone = $false }
    }
    if ($isDone -and $Saved.pause) { Resume-Puppet $Saved.pause }
    $isDone
}
