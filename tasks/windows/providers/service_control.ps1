# Reading and driving Windows services, without CIM. This file needs nothing of the runner.

Add-Type -AssemblyName System.ServiceProcess

$ServicesKey = 'SYSTEM\CurrentControlSet\Services'
$StartTypes = @{ true = 2; delayed = 2; manual = 3; false = 4 }

# Set-Service in 5.1 knows no delayed start, and a write to the registry counts only after a boot.
# Nor does ServiceController know a service's process.
$ServiceConfigSource = @'
using System;
using System.ComponentModel;
using System.Runtime.InteropServices;

public static class OrchServiceConfig {
    const uint Connect = 1, ChangeConfig = 2, QueryStatus = 4, NoChange = 0xFFFFFFFF, DelayedAutoStartInfo = 3;

    [DllImport("advapi32", CharSet = CharSet.Unicode, SetLastError = true)]
    static extern IntPtr OpenSCManagerW(string machine, string database, uint access);
    [DllImport("advapi32", CharSet = CharSet.Unicode, SetLastError = true)]
    static extern IntPtr OpenServiceW(IntPtr manager, string name, uint access);
    [DllImport("advapi32", CharSet = CharSet.Unicode, SetLastError = true)]
    static extern bool ChangeServiceConfigW(IntPtr service, uint type, uint start, uint onError,
        string path, string group, IntPtr tag, string needs, string user, string password, string title);
    [DllImport("advapi32", SetLastError = true)]
    static extern bool ChangeServiceConfig2W(IntPtr service, uint level, ref int value);
    [DllImport("advapi32", SetLastError = true)]
    static extern bool QueryServiceStatusEx(IntPtr service, uint level, [Out] int[] status, int size, out int needed);
    [DllImport("advapi32")]
    static extern bool CloseServiceHandle(IntPtr handle);

    public static void SetStart(string name, uint start, bool setDelay, int delayed) {
        Change(name, start, null, null, setDelay, delayed);
    }

    public static void SetLogon(string name, string user, string password) {
        Change(name, NoChange, user, password, false, 0);
    }

    static void Change(string name, uint start, string user, string password, bool setDelay, int delayed) {
        IntPtr manager = OpenSCManagerW(null, null, Connect), service = IntPtr.Zero;
        if (manager == IntPtr.Zero) throw new Win32Exception();
        try {
            service = OpenServiceW(manager, name, ChangeConfig);
            bool done = service != IntPtr.Zero
                && ChangeServiceConfigW(service, NoChange, start, NoChange, null, null, IntPtr.Zero, null, user, password, null)
                && (!setDelay || ChangeServiceConfig2W(service, DelayedAutoStartInfo, ref delayed));
            if (!done) throw new Win32Exception();
        } finally {
            if (service != IntPtr.Zero) CloseServiceHandle(service);
            CloseServiceHandle(manager);
        }
    }

    // 0 if it has none, or if that cannot be learnt.
    public static int ProcessOf(string name) {
        IntPtr manager = OpenSCManagerW(null, null, Connect);
        if (manager == IntPtr.Zero) return 0;
        IntPtr service = OpenServiceW(manager, name, QueryStatus);
        int[] status = new int[9];  // SERVICE_STATUS_PROCESS, whose eighth field is the process
        int needed;
        bool done = service != IntPtr.Zero && QueryServiceStatusEx(service, 0, status, 4 * status.Length, out needed);
        if (service != IntPtr.Zero) CloseServiceHandle(service);
        CloseServiceHandle(manager);
        return done ? status[7] : 0;
    }
}
'@

function Import-ServiceConfig {
    if (-not ('OrchServiceConfig' -as [type])) { Add-Type -TypeDefinition $ServiceConfigSource }
}

function Get-ServiceState([string]$Name) {
    # Outputs Name, Status (as ServiceController says it) and StartMode, or nothing if there is none.
    $controller = [ServiceProcess.ServiceController]::new($Name)
    # As methods, since PowerShell swallows what a property throws.
    try { $state = @{ Name = $controller.get_ServiceName(); Status = [string]$controller.get_Status() } }
    catch {
        $cause = $_.Exception.GetBaseException()
        $doesNotExist = 1060
        if ($cause -is [ComponentModel.Win32Exception] -and $cause.NativeErrorCode -eq $doesNotExist) { return }
        throw "cannot read the service '$Name': $($cause.Message)"
    } finally { $controller.Dispose() }
    $key = "HKEY_LOCAL_MACHINE\$ServicesKey\$($state.Name)"
    $state.DelayFlag = [bool][Microsoft.Win32.Registry]::GetValue($key, 'DelayedAutostart', 0)
    $state.StartMode = switch ([Microsoft.Win32.Registry]::GetValue($key, 'Start', 3)) {
        2 { if ($state.DelayFlag) { 'delayed' } else { 'true' } }
        3 { 'manual' }
        4 { 'false' }
        default { 'true' }
    }
    $state
}

function Set-ServiceStartMode([string]$Name, [string]$Mode) {
    # $Mode is 'true' (automatic), 'delayed', 'manual' or 'false' (disabled).
    Import-ServiceConfig
    $delayed = $Mode -eq 'delayed'
    $setDelay = $StartTypes[$Mode] -eq 2 -and (Get-ServiceState $Name).DelayFlag -ne $delayed
    try { [OrchServiceConfig]::SetStart($Name, $StartTypes[$Mode], $setDelay, [int]$delayed) }
    catch { throw "cannot set how the service '$Name' starts: $($_.Exception.GetBaseException().Message)" }
    $now = (Get-ServiceState $Name).StartMode
    if ($now -ne $Mode) { throw "the start mode of the service '$Name' should be $Mode but is $now" }
}

function Wait-ServiceStatus([string]$Name, [int]$Timeout, [string]$Leaving) {
    # Outputs its status as soon as that is neither a pending one nor $Leaving.
    $waited = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        $state = Get-ServiceState $Name
        # One that was marked for deletion goes when it stops.
        if (-not $state) { return 'Stopped' }
        if ($state.Status -notlike '*Pending' -and $state.Status -ne $Leaving) { return $state.Status }
        if ($waited.Elapsed.TotalSeconds -ge $Timeout) { throw "the service '$Name' is still $($state.Status) after $Timeout s" }
        [Threading.Thread]::Sleep(100)
    }
}

function Send-ServiceControl([string]$Name, [string]$Action) {
    $controller = [ServiceProcess.ServiceController]::new($Name)
    try { $controller.$Action() }
    catch {
        $cause = $_.Exception.GetBaseException()
        # A trigger or a recovery action may have got there first.
        $alreadyDone = @{ Start = 1056; Stop = 1062 }[$Action]
        if ($cause -is [ComponentModel.Win32Exception] -and $cause.NativeErrorCode -eq $alreadyDone) { return }
        throw "cannot $($Action.ToLowerInvariant()) the service '$Name': $($cause.Message)"
    } finally { $controller.Dispose() }
}

function Start-ServiceNow([string]$Name, [int]$Timeout) {
    $status = Wait-ServiceStatus $Name $Timeout
    if ($status -eq 'Running') { return }
    Send-ServiceControl $Name $(if ($status -eq 'Paused') { 'Continue' } else { 'Start' })
    if ((Wait-ServiceStatus $Name $Timeout -Leaving 'Paused') -ne 'Running') {
        throw "the service '$Name' stopped as soon as it was started; see the System event log"
    }
}

function Stop-ServiceNow([string]$Name, [int]$Timeout) {
    $status = Wait-ServiceStatus $Name $Timeout
    if ($status -eq 'Stopped') { return }
    Send-ServiceControl $Name 'Stop'
    $now = Wait-ServiceStatus $Name $Timeout -Leaving $status
    if ($now -ne 'Stopped') { throw "the service '$Name' should be stopped but is $now" }
}

function Get-ActiveDependents([string]$Name) {
    # The services that need this one, directly or not, and are not stopped, in the order to stop them.
    $dependents = @{}
    $services = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey($ServicesKey)
    try {
        foreach ($other in $services.GetSubKeyNames()) {
            try { $needs = [Microsoft.Win32.Registry]::GetValue("$($services.Name)\$other", 'DependOnService', $null) }
            catch [Security.SecurityException] { continue }
            foreach ($needed in $needs) { $dependents[$needed] += @($other) }
        }
    } finally { $services.Dispose() }
    Select-ActiveDependents $Name $dependents @{ $Name = $true }
}

function Select-ActiveDependents([string]$Name, [hashtable]$Dependents, [hashtable]$Seen) {
    foreach ($dependent in $Dependents[$Name]) {
        if ($Seen.ContainsKey($dependent)) { continue }
        $Seen[$dependent] = $true
        Select-ActiveDependents $dependent $Dependents $Seen
        $state = Get-ServiceState $dependent
        if ($state -and $state.Status -ne 'Stopped') { $dependent }
    }
}
