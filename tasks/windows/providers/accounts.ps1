# uses: account_calls
# Finding accounts by any of their names, and wording what goes wrong with them.

# The names that services use for these, which are the same in every language.
$ServiceAccounts = [ordered]@{ 'S-1-5-18' = 'LocalSystem'; 'S-1-5-19' = 'NT AUTHORITY\LocalService'; 'S-1-5-20' = 'NT AUTHORITY\NetworkService' }
$AccountKinds = @{ '1' = 'user'; '2' = 'group'; '4' = 'group'; '5' = 'well-known'; '9' = 'user' }
# Windows keeps the texts of these apart from its others.
$AccountErrors = @{
    2202 = 'Windows does not allow that name; a user''s has 20 characters at most'
    2223 = 'a group has that name'; 1379 = 'a group has that name'; 2224 = 'a user has that name'
    2245 = 'the password is missing, or does not meet the password policy'
}

function Find-Account([string]$Name) {
    # Outputs Sid, Domain, Name, Kind, IsLocal and Shown, or nothing. A SID needs no account.
    Import-AccountCalls
    $machine = [Environment]::MachineName
    $sid = if ($Name -match '\AS-1(-\d+)+\z') { $Name.ToUpperInvariant() }
    foreach ($pair in $ServiceAccounts.GetEnumerator()) { if ($Name -in $pair.Value, ".\$($pair.Value)") { $sid = $pair.Key } }
    try {
        if (-not $sid) { $sid = [OrchAccounts]::SidOf(($Name -replace '\A\.(?=\\)', $machine)) }
        # The machine's own groups are in a domain apart, whose name is translated.
        if (-not $sid -and (Test-LocalPrefix $Name)) { $sid = @([OrchAccounts]::SidOf($Name.Split('\')[1])) -like 'S-1-5-32-*' | Select-Object -First 1 }
    } catch { throw "cannot look up the account '$Name': $(Format-Problem $_)" }
    if (-not $sid) { return }
    $names = [OrchAccounts]::NameOf($sid)
    if (-not $names) { return @{ Sid = $sid; Shown = $sid } }
    $account = @{ Sid = $sid; Domain = $names[0]; Name = $names[1]; Kind = $AccountKinds[$names[2]] }
    $account.IsLocal = $account.Domain -eq $machine -or $sid -like 'S-1-5-32-*'
    $account.Shown = if ($account.IsLocal -or -not $account.Domain) { $account.Name } else { "$($account.Domain)\$($account.Name)" }
    $account
}

function Test-LocalPrefix([string]$Name) {
    $Name.Contains('\') -and $Name.Split('\')[0] -in '.', 'BUILTIN', [Environment]::MachineName
}

function Get-LocalName([string]$Name) {
    # What the machine's own account of this name is or would be called. Nothing for any other.
    Import-AccountCalls
    if (Test-LocalPrefix $Name) { return $Name.Split('\')[1] }
    if ($Name -notmatch '\\|\AS-1(-\d+)+\z') { return $Name }
    $account = Find-Account $Name
    if ($account.IsLocal) { $account.Name }
}

function Find-LocalAccount([string]$LocalName) {
    # A domain controller's accounts are the domain's.
    $account = Find-Account ".\$LocalName"
    if ($account) { $account } else { Find-Account $LocalName }
}

function Find-ForeignAccount([string]$Name, [string]$LocalName) {
    # One that exists without being the machine's own: a domain's, or one like SYSTEM or Everyone.
    if (-not $LocalName) { $account = Find-Account $Name; if ($account.Kind) { return $account } else { return } }
    # A bare name may be a domain's too, which is no reason to leave the local one out.
    $account = try { Find-Account $Name } catch { $null }
    if ($account.Kind -eq 'well-known') { $account }
}

function Invoke-AccountCall([string]$Purpose, [scriptblock]$AccountCall) {
    # The block sees its caller's variables, so this function has none with a common name.
    try { & $AccountCall }
    catch {
        $cause = $_.Exception.GetBaseException()
        $known = if ($cause -is [ComponentModel.Win32Exception]) { $AccountErrors[$cause.NativeErrorCode] }
        throw "cannot ${Purpose}: $(if ($known) { $known } else { $cause.Message })"
    }
}

function Assert-Sid($Params, [string]$Attribute, $Account) {
    if ($Params[$Attribute] -and $Params[$Attribute] -ne $Account.Sid) { throw "'$Attribute' cannot be set on Windows$(if ($Account) { ", and is $($Account.Sid)" })" }
}
