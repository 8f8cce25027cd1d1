# Registry values on which the next login depends.

function Test-FilteredLogin {
    # Over the network, a local account other than the built-in Administrator is an ordinary user
    # unless LocalAccountTokenFilterPolicy is 1 or User Account Control is off.
    $me = [Security.Principal.WindowsIdentity]::GetCurrent()
    $policies = 'HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System'
    # Under `run-as: SYSTEM`, this process is not the login's.
    $name, $sid = if ($env:ORCH_LOGIN_SID) { $env:ORCH_LOGIN_NAME, $env:ORCH_LOGIN_SID } else { $me.Name, $me.User.Value }
    $name.Split('\')[0] -eq [Environment]::MachineName -and $sid -notlike '*-500' -and (Test-Elevated) -and
    [Microsoft.Win32.Registry]::GetValue($policies, 'EnableLUA', 1) -ne 0
}

function Assert-ValueKeepsWayIn($Params, [string]$Name, $Data) {
    # $Data is $null for a value that is to go.
    $service = Get-WayInService
    if (-not $service -or $Params.hive -ne 'HKLM') { return }
    $path, $isRemoved = "$($Params.key)\$Name", ($null -eq $Data)
    if ($path -match '\ASYSTEM\\(?:CurrentControlSet|ControlSet\d+)\\Services\\([^\\]+)\\(Start|ImagePath)\z') {
        $subject, $value = $Matches[1], $Matches[2]
        if ($isRemoved) { $locksOut = Test-WayInNeeds $subject }
        elseif ($value -eq 'Start') { return Assert-StartModeKeepsWayIn $subject @{ '3' = 'manual'; '4' = 'false' }["$Data"] }
    } elseif ($service -ne 'WinRM') { return }
    elseif ($path -eq 'SOFTWARE\Policies\Microsoft\Windows\WinRM\Service\WinRS\AllowRemoteShellAccess') { $locksOut = "$Data" -eq '0' }
    elseif ($path -eq 'SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System\LocalAccountTokenFilterPolicy') {
        $isOn = [Microsoft.Win32.Registry]::GetValue("HKEY_LOCAL_MACHINE\$($Params.key)", $Name, 0) -eq 1
        $locksOut = $isOn -and "$Data" -ne '1' -and (Test-FilteredLogin)
    }
    if ($locksOut) { throw (Format-Lockout "$(if ($isRemoved) { 'removing' } else { 'setting' }) HKLM\$path") }
}
