# uses: reboot_request

$CurrentVersion = 'SOFTWARE\Microsoft\Windows\CurrentVersion'
$Control = 'SYSTEM\CurrentControlSet\Control'
# Each outputs whether Windows shows that sign of a pending reboot. Those that need CIM are slow,
# so they come last and first look whether their product is there.
$Signs = [ordered]@{
    component_based_servicing = { Test-MachineKey "$CurrentVersion\Component Based Servicing\RebootPending" }
    windows_auto_update = { Test-MachineKey "$CurrentVersion\WindowsUpdate\Auto Update\RebootRequired" }
    pending_file_rename_operations = { (Read-MachineKey "$Control\Session Manager").PendingFileRenameOperations -join '' }
    package_installer = {
        (Read-MachineKey 'SOFTWARE\Microsoft\Updates').UpdateExeVolatile -or (Read-MachineKey 'SOFTWARE\Wow6432Node\Microsoft\Updates').UpdateExeVolatile
    }
    pending_computer_rename = {
        $active, $next = foreach ($key in 'ActiveComputerName', 'ComputerName') { [string](Read-MachineKey "$Control\ComputerName\$key").ComputerName }
        $active -and $next -and $active -ne $next
    }
    pending_domain_join = { Test-MachineKey 'SYSTEM\CurrentControlSet\Services\Netlogon\JoinDomain' }
    pending_dsc_reboot = {
        if (-not [IO.File]::Exists("$env:SystemRoot\System32\DscCore.dll")) { return }
        $answer = Request-Cim 'root/Microsoft/Windows/DesiredStateConfiguration' 'MSFT_DSCLocalConfigurationManager' 'GetMetaConfiguration'
        $answer.MetaConfiguration.LCMState -eq 'PendingReboot'
    }
    pending_ccm_reboot = {
        if (-not (Test-MachineKey 'SYSTEM\CurrentControlSet\Services\CcmExec')) { return }
        $answer = Request-Cim 'root/ccm/ClientSDK' 'CCM_ClientUtilities' 'DetermineIfRebootPending'
        $answer.ReturnValue -eq 0 -and ($answer.IsHardRebootPending -or $answer.RebootPending)
    }
}

function Get-Changes($Resource) {
    $params = $Resource.Params
    if (Get-NotedReboot $Resource) { return Get-NeededReboot $Resource $params }
    if ($params.when -ne 'pending') { return }
    # A DSC resource says so to the reboot resource named dsc_reboot.
    if ((Test-Counts $params 'reboot_required') -and $Orch.SignalledReboots -ccontains $Resource.Title) { return New-RebootChange $Resource $params }
    foreach ($sign in $Signs.GetEnumerator()) {
        if ((Test-Counts $params $sign.Key) -and (& $sign.Value)) {
            Write-ResourceLog $Resource "a reboot is pending: $($sign.Key)"
            return Get-NeededReboot $Resource $params
        }
    }
}

function Get-Refresh($Resource, $Made) {
    if ($Resource.Params.when -eq 'refreshed' -and -not $Resource.RebootNeeded) { New-RebootChange $Resource $Resource.Params }
}

function Test-Counts($Params, [string]$Sign) {
    if ($Params['onlyif']) { $Sign -in $Params.onlyif } else { $Sign -notin $Params['unless'] }
}

function Test-MachineKey([string]$Path) {
    $key = [Microsoft.Win32.RegistryKey]::OpenBaseKey('LocalMachine', 'Registry64').OpenSubKey($Path)
    if ($key) { $key.Dispose() }
    $null -ne $key
}

function Request-Cim([string]$Namespace, [string]$Class, [string]$Method) {
    try { Invoke-CimMethod -Namespace $Namespace -ClassName $Class -MethodName $Method -OperationTimeoutSec 60 }
    catch { Write-Debug "This host has no $Class." }
}
