# uses: accounts
# Changes to accounts that would end the next login, or take its administrator's rights.

$Administrators = 'S-1-5-32-544'

function Get-OwnToken {
    $me = [Security.Principal.WindowsIdentity]::GetCurrent()
    @{ Sid = $me.User.Value; Groups = @($me.Groups | ForEach-Object { $_.Value }) }
}

function Get-LoginAccount {
    # Its Sid and Groups; nothing if there is none to protect. A run as SYSTEM cannot see the groups.
    if (-not (Get-WayInService)) { return }
    $token = Get-OwnToken
    if ($token.Sid -ne 'S-1-5-18') { return $token }
    $named = try { if ($Orch.Login.user) { Find-Account $Orch.Login.user } } catch { $null }
    @{ Sid = $named.Sid }
}

function Test-MayBeLogin($Login, [string]$Sid) {
    # Whether that is the login's account, or a group that it is or may be in.
    if ($Sid -eq $Login.Sid -or -not $Login.Sid) { return $true }
    if ($Login.Groups) { $Sid -in $Login.Groups } else { (Find-Account $Sid).Kind -in 'group', 'well-known' }
}

function Assert-NotLogin($Account, [string]$Change) {
    $login = Get-LoginAccount
    if ($login -and $login.Sid -eq $Account.Sid) { throw (Format-Lockout $Change) }
}

function Assert-StaysAdministrator($Group, [string[]]$Leaving, [string[]]$Joining = @()) {
    if ($Group.Sid -ne $Administrators -or -not ($login = Get-LoginAccount)) { return }
    $staying = @([OrchAccounts]::Members($Group.Name) | Where-Object { $_ -notin $Leaving }) + $Joining
    if ($staying | Where-Object { $_ -eq $login.Sid -or $_ -in $login.Groups }) { return }
    foreach ($sid in $Leaving) {
        if (Test-MayBeLogin $login $sid) { throw (Format-Lockout "taking '$((Find-Account $sid).Shown)' out of '$($Group.Name)'") }
    }
}

function Assert-RightsKeepWayIn($Account, [string[]]$Gained, [string[]]$Lost) {
    # WinRM and sshd both log on over the network.
    $change = if ('SeDenyNetworkLogonRight' -in $Gained) { 'denying' } elseif ('SeNetworkLogonRight' -in $Lost) { 'no longer granting' }
    if ($change -and ($login = Get-LoginAccount) -and (Test-MayBeLogin $login $Account.Sid)) {
        throw (Format-Lockout "$change '$($Account.Shown)' a logon over the network")
    }
}
