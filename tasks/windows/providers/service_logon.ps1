# uses: accounts
# uses: service_control
# The account that a service runs as. Windows does not give a stored password back, so
# `service-logons.json` has a salted hash of each that orch has set.

$ServiceLogon = 5
$HashRounds = 50000
$LogonProblems = @{
    1326 = 'the password is wrong'
    1385 = "it lacks the right to log on as a service, or is denied it. A user's 'roles' can grant SeServiceLogonRight"
}

function Get-LogonChange($Service) {
    $params = $Service.Resource.Params
    $account = Find-Account $params.logonaccount
    if (-not $account) { throw (New-Unusable "there is no account '$($params.logonaccount)'") }
    if ($account.Kind -notin 'user', 'well-known') { throw "a service cannot run as '$($params.logonaccount)', which is not a user" }
    $current = [string](Read-MachineKey "$ServicesKey\$($Service.Name)").ObjectName
    if (-not $current) { $current = 'LocalSystem' }
    $logon = @{ Service = $Service; Account = $account; Name = Get-LogonName $account; Password = [string]$params['logonpassword'] }
    # Windows itself sees to the passwords of its own, virtual and managed accounts.
    $logon.HasPassword = $account.Kind -eq 'user' -and -not $account.Name.EndsWith('$')
    $currentSid = try { (Find-Account $current).Sid } catch { $null }
    $change = if ($currentSid -ne $account.Sid) {
        New-Change 'logonaccount' { param($logon) Set-Logon $logon } $logon -Before $current -After $logon.Name
    } elseif ($logon.HasPassword -and $params.Contains('logonpassword') -and -not (Test-PasswordSet $logon)) {
        New-Change 'logonpassword' { param($logon) Set-Logon $logon } $logon -Before '[redacted]' -After '[redacted]'
    }
    if ($change -and (Test-WayInNeeds $Service.Name)) { throw (Format-Lockout "changing how the service '$($Service.Name)' logs on") }
    $change
}

function Get-LogonName($Account) {
    if ($ServiceAccounts.Contains($Account.Sid)) { $ServiceAccounts[$Account.Sid] }
    elseif ($Account.IsLocal) { ".\$($Account.Name)" }
    else { $Account.Shown }
}

function Set-Logon($Logon) {
    $name, $account = $Logon.Service.Name, $Logon.Account
    # Windows would store any password, and the service would fail at its next start.
    if ($Logon.HasPassword -and ($code = [OrchAccounts]::Logon($account.Domain, $account.Name, $Logon.Password, $ServiceLogon))) {
        $why = if ($LogonProblems[$code]) { $LogonProblems[$code] } else { [ComponentModel.Win32Exception]::new($code).Message }
        throw "'$($Logon.Name)' cannot run the service: $why"
    }
    # A virtual or managed account must be given no password, and one of Windows' own an empty one.
    $password = if ($Logon.HasPassword) { $Logon.Password } elseif ($ServiceAccounts.Contains($account.Sid)) { '' } else { [NullString]::Value }
    Import-ServiceConfig
    try { [OrchServiceConfig]::SetLogon($name, $Logon.Name, $password) }
    catch { throw "cannot set the account of the service '$name': $($_.Exception.GetBaseException().Message)" }
    $record = Read-Logons
    if ($Logon.HasPassword) {
        $salt = [guid]::NewGuid().ToString('N')
        $record[$name.ToLowerInvariant()] = @{ salt = $salt; hash = Get-PasswordHash $Logon $salt }
    } else { $record.Remove($name.ToLowerInvariant()) }
    Write-StateRecord 'service-logons.json' 'services' $record
}

function Read-Logons {
    $advice = "It tells which services' passwords orch has set: remove it, and they are set again."
    $record = Read-StateRecord 'service-logons.json' 'services' ([Collections.IDictionary]) $advice
    if ($null -eq $record) { New-Map } else { , $record }
}

function Test-PasswordSet($Logon) {
    $known = (Read-Logons)[$Logon.Service.Name.ToLowerInvariant()]
    $known -and $known.hash -eq (Get-PasswordHash $Logon $known.salt)
}

function Get-PasswordHash($Logon, [string]$Salt) {
    $bytes = [Text.Encoding]::ASCII.GetBytes($Salt + $Logon.Account.Sid)
    ConvertTo-Hex ([Security.Cryptography.Rfc2898DeriveBytes]::new([string]$Logon.Password, $bytes, $HashRounds).GetBytes(20))
}
