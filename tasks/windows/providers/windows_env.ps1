# uses: accounts

$MachineEnvironment = 'SYSTEM\CurrentControlSet\Control\Session Manager\Environment'
$ValueKinds = @{ REG_SZ = 'String'; REG_EXPAND_SZ = 'ExpandString' }
$BroadcastSource = @'
[DllImport("user32", CharSet = CharSet.Unicode)]
public static extern IntPtr SendMessageTimeoutW(IntPtr window, int message, IntPtr unused, string area, int flags, int timeout, IntPtr result);
'@

function Get-Changes($Resource) {
    $params = $Resource.Params
    $variable = @{ Params = $params }
    if ($params['user']) {
        $variable.Sid = (Find-Account $params.user).Sid
        if (-not $variable.Sid -or -not ((Test-HiveLoaded $variable.Sid) -or (Get-HiveFile $variable.Sid))) {
            if ($params.ensure -eq 'absent') { return }
            throw (New-Unusable $(if ($variable.Sid) { "'$($params.user)' has no profile: 'managehome' creates one with a user" } else { "there is no account '$($params.user)'" }))
        }
    }
    $Resource.Place = "environment\$($variable.Sid)\$($params.variable)"
    $found = Use-Environment $variable { param($key, $variable) Read-Variable $key $variable.Params.variable }
    $variable.Text = Get-NewText $params $found
    $isSame = if ($found) { $null -ne $variable.Text -and [string]::Equals($variable.Text, $found.Text) } else { $null -eq $variable.Text }
    $keepsType = $found -and ($isSame -or $params.mergemode -ne 'clobber')
    $variable.Type = if ($params['type']) { $params.type } elseif ($keepsType) { $found.Type } else { 'REG_SZ' }
    if ($isSame -and ($params.ensure -eq 'absent' -or $variable.Type -eq $found.Type)) { return }
    Assert-PathKeepsWayIn $variable $found
    $write = { param($variable) Write-Variable $variable }
    if ($isSame) { return New-Change 'type' $write $variable -Before $found.Type -After $variable.Type }
    $change = New-Change 'value' $write $variable -Before $found.Text -After $variable.Text
    if ($null -eq $variable.Text) { $change = New-Change 'ensure' $write $variable -Before 'present' -After 'absent' }
    # Another resource may have put a secret among the entries.
    elseif (-not $Orch.ShowSensitive -and $found -and (Test-SecretPlace $Resource.Place)) { $change.Before = $change.After = '[redacted]' }
    $change
}

function Split-Entries([string]$Text, [string]$Separator) {
    $entries = [Collections.Generic.List[string]]$Text.Split([string[]]@($Separator), [StringSplitOptions]::None)
    while ($entries.Count -and -not $entries[$entries.Count - 1].Length) { $entries.RemoveAt($entries.Count - 1) }
    $entries
}

function Get-NewText($Params, $Found) {
    # The text that is there if it will do, and $null for a variable that is to go or stay away.
    $separator, $isAbsent = $Params.separator, ($Params.ensure -eq 'absent')
    $text = $Params['value'] -join $separator
    if ($isAbsent -and (-not $Found -or $Params.mergemode -eq 'clobber')) { return $null }
    if (-not $Found) { return $text }
    $wanted, $entries = @(Split-Entries $text $separator), @(Split-Entries $Found.Text $separator)
    if ($Params.mergemode -eq 'clobber') { return $(if ([string]::Equals($wanted -join "`0", $entries -join "`0")) { $Found.Text } else { $text }) }
    $others = @($entries | Where-Object { $_ -notin $wanted })
    if ($isAbsent) { return $(if ($others.Length -eq $entries.Length) { $Found.Text } else { $others -join $separator }) }
    $compared = switch ($Params.mergemode) {
        'prepend' { $entries | Select-Object -First $wanted.Length }
        'append' { $entries | Select-Object -Last $wanted.Length }
        'insert' { $seen = @{}; $entries | Where-Object { $_ -in $wanted -and -not $seen[$_]++ } }
    }
    if (($compared -join "`0").Equals(($wanted -join "`0"), [StringComparison]::OrdinalIgnoreCase)) { return $Found.Text }
    $(if ($Params.mergemode -eq 'prepend') { $wanted + $others } else { $others + $wanted }) -join $separator
}

function Read-Variable($Key, [string]$Name) {
    $text = if ($Key) { $Key.GetValue($Name, $null, 'DoNotExpandEnvironmentNames') }
    if ($null -eq $text) { return }
    if ($text -isnot [string]) { throw "the registry holds '$Name' as $($Key.GetValueKind($Name)), and not as text" }
    @{ Text = $text; Type = $(if ($Key.GetValueKind($Name) -eq 'ExpandString') { 'REG_EXPAND_SZ' } else { 'REG_SZ' }) }
}

function Write-Variable($Variable) {
    Use-Environment $Variable -Writable {
        param($key, $variable)
        if ($null -eq $variable.Text) { $key.DeleteValue($variable.Params.variable, $false) }
        else { $key.SetValue($variable.Params.variable, [string]$variable.Text, [Microsoft.Win32.RegistryValueKind]$ValueKinds[$variable.Type]) }
    }
    if (-not ('Orch.Broadcast' -as [type])) { Add-Type -Namespace Orch -Name Broadcast -MemberDefinition $BroadcastSource }
    $allWindows, $settingChange, $unlessHung = [IntPtr]0xFFFF, 0x1A, 2
    [void][Orch.Broadcast]::SendMessageTimeoutW($allWindows, $settingChange, [IntPtr]::Zero, 'Environment', $unlessHung, $Variable.Params.broadcast_timeout, [IntPtr]::Zero)
}

function Test-HiveLoaded([string]$Sid) { $Sid -in [Microsoft.Win32.Registry]::Users.GetSubKeyNames() }

function Get-HiveFile([string]$Sid) {
    $folder = (Read-MachineKey "SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList\$Sid").ProfileImagePath
    if ($folder -and [IO.File]::Exists("$folder\NTUSER.DAT")) { "$folder\NTUSER.DAT" }
}

function Use-Environment($Variable, [scriptblock]$Action, [switch]$Writable) {
    # The registry of a user who is not logged on is loaded for as short a time as can be.
    $sid = $Variable.Sid
    $hive, $path = if ($sid) { 'Users', "$sid\Environment" } else { 'LocalMachine', $MachineEnvironment }
    $mustLoad = $sid -and -not (Test-HiveLoaded $sid)
    if ($mustLoad) { Invoke-Reg "load HKU\$sid $(Format-Argument (Get-HiveFile $sid))" }
    $key = $null
    try {
        $root = [Microsoft.Win32.RegistryKey]::OpenBaseKey($hive, 'Registry64')
        $key = if ($Writable) { $root.CreateSubKey($path) } else { $root.OpenSubKey($path) }
        & $Action $key $Variable
    } finally {
        if ($key) { $key.Dispose() }
        if ($mustLoad) { Invoke-Reg "unload HKU\$sid" }
    }
}

function Invoke-Reg([string]$Arguments) {
    $done = Invoke-Program "$env:SystemRoot\System32\reg.exe" $Arguments -Timeout 60
    if ($done.Code -ne 0) { throw "reg $Arguments failed: $($done.Output.Trim())" }
}

function Assert-PathKeepsWayIn($Variable, $Found) {
    # Both transports start powershell.exe by the machine's PATH.
    if ($Variable.Sid -or $Variable.Params.variable -ne 'Path' -or -not (Get-WayInService)) { return }
    if ((Test-LeadsToPowerShell $Found) -and -not (Test-LeadsToPowerShell $Variable)) { throw (Format-Lockout 'a PATH that does not lead to powershell.exe') }
}

function Test-LeadsToPowerShell($Variable) {
    $text = if ($Variable.Type -eq 'REG_EXPAND_SZ') { [Environment]::ExpandEnvironmentVariables("$($Variable.Text)") } else { "$($Variable.Text)" }
    [bool]($text.Split(';') | Where-Object { $_ -and [IO.File]::Exists("$($_.Trim('"'))\powershell.exe") })
}
