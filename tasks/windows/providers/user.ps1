# uses: accounts_way_in

$NetworkLogon = 3
# Windows gives these only for the right password: a restriction, the hour, the workstation, a
# disabled account, and no right to this kind of logon.
$RightPassword = 0, 1327, 1328, 1329, 1331, 1385

function Get-Changes($Resource) {
    $params = $Resource.Params
    if (-not $params['ensure']) { return }
    $name = Get-LocalName $params.name
    $found = if ($name) { [OrchAccounts]::GetUser($name) }
    $user = @{ Params = $params; Name = $name; IsNew = $false }
    $user.Account = if ($found) { Find-LocalAccount $name } else { Find-ForeignAccount $params.name $name }
    if ($params.ensure -eq 'absent') {
        if ($found) { return New-Removal $user }
        if ($user.Account) { throw "'$($user.Account.Shown)' is not a local user, so orch cannot remove it" }
        return
    }
    Assert-Sid $params 'uid' $user.Account
    if ($found) { Get-LocalChanges $user @{ comment = $found[0]; home = $found[1] } }
    elseif ($user.Account) {
        $user.Name = $user.Account.Shown
        foreach ($attribute in 'password', 'comment', 'home') {
            if ($params.Contains($attribute)) { throw "'$($user.Name)' is not a local user, so orch cannot set its $attribute" }
        }
    } elseif ($name) {
        $user.IsNew = $true
        New-Change 'ensure' { param($user) Add-User $user } $user -Before 'absent' -After 'present'
    } else { throw "there is no user '$($params.name)', and orch creates only local ones" }
    Get-GroupsChange $user $Resource.Noop
    Get-RolesChange $user
}

function New-Removal($User) {
    Assert-NotLogin $User.Account "removing the user '$($User.Name)'"
    $remove = {
        param($user)
        # The profile first: once the account is gone, no later run could find it.
        if ($user.Params.managehome) { Invoke-AccountCall 'remove its profile' { [OrchAccounts]::RemoveProfile($user.Account.Sid) } }
        Invoke-AccountCall 'remove the user' { [OrchAccounts]::RemoveUser($user.Name) }
    }
    # Windows would refuse the account, but only after its profile was gone.
    if ($User.Account.Sid -match '-50[0-4]\z') { throw "Windows does not let its own user '$($User.Name)' be removed" }
    New-Change 'ensure' $remove $User -Before 'present' -After 'absent'
}

function Add-User($User) {
    $params = $User.Params
    Invoke-AccountCall 'create the user' { [OrchAccounts]::AddUser($User.Name, $params['password'], $params['comment'], $params['home']) }
    $User.Account = Find-LocalAccount $User.Name
    if ($params.managehome) { Invoke-AccountCall 'create its profile' { [OrchAccounts]::AddProfile($User.Account.Sid, $User.Name) } }
}

function Get-LocalChanges($User, [hashtable]$Found) {
    $params = $User.Params
    $set = { param($call) Invoke-AccountCall "set its $($call.Attribute)" { [OrchAccounts]::SetUser($call.User.Name, $call.Attribute, $call.User.Params[$call.Attribute]) } }
    foreach ($attribute in 'comment', 'home') {
        if ($params.Contains($attribute) -and -not [string]::Equals($params[$attribute], $Found[$attribute])) {
            New-Change $attribute $set @{ User = $User; Attribute = $attribute } -Before $Found[$attribute] -After $params[$attribute]
        }
    }
    if ($params.Contains('password') -and [OrchAccounts]::Logon('.', $User.Name, $params.password, $NetworkLogon) -notin $RightPassword) {
        if ($Orch.Login.transport -eq 'winrm' -or $Orch.Login.by_password) { Assert-NotLogin $User.Account "changing the password of '$($User.Name)'" }
        New-Change 'password' $set @{ User = $User; Attribute = 'password' } -Before '[redacted]' -After '[redacted]'
    }
}

function Find-LocalGroup([string]$Name) {
    $local = Get-LocalName $Name
    if ($local -and $null -ne [OrchAccounts]::Members($local)) { (Find-LocalAccount $local).Name }
}

function Get-GroupsChange($User, [bool]$Noop) {
    $params = $User.Params
    if (-not $params.Contains('groups') -and -not $User.IsNew) { return }
    $wanted = @(foreach ($name in $params['groups']) {
            if ($group = Find-LocalGroup $name) { $group }
            elseif ($Noop -and $name -in $params.declared_groups) { $name }
            else { throw (New-Unusable "there is no local group '$name'") }
        })
    # Groups that list it, and that had their turn before it existed.
    $listing = @($params.listed_in | ForEach-Object { Find-LocalGroup $_ })
    $current = @(if ($User.IsNew) { $wanted += $listing } else { [OrchAccounts]::GroupsOf($User.Name) })
    $joining = @($wanted | Where-Object { $_ -notin $current } | Select-Object -Unique)
    $leaving = @($current | Where-Object { $params.membership -eq 'inclusive' -and $_ -notin $wanted + $listing })
    foreach ($group in $leaving) { Assert-StaysAdministrator (Find-LocalAccount $group) $User.Account.Sid }
    $set = { param($group, $user, $belongs) [OrchAccounts]::SetMember($group, $user.Account.Sid, $belongs) }
    New-ListChange 'groups' $User $current $joining $leaving $set
}

function Get-RolesChange($User) {
    $params = $User.Params
    if (-not $params.Contains('roles')) { return }
    $current = @(if (-not $User.IsNew) { [OrchAccounts]::Rights($User.Account.Sid) })
    $gained = @($params.roles | Where-Object { $_ -notin $current } | Select-Object -Unique)
    $lost = @($current | Where-Object { $params.role_membership -eq 'inclusive' -and $_ -notin $params.roles })
    if (-not $User.IsNew) { Assert-RightsKeepWayIn $User.Account $gained $lost }
    $set = { param($right, $user, $holds) [OrchAccounts]::SetRight($user.Account.Sid, $right, $holds) }
    New-ListChange 'roles' $User $current $gained $lost $set
}

function New-ListChange([string]$Attribute, $User, [string[]]$Current, [string[]]$Added, [string[]]$Removed, [scriptblock]$Set) {
    if (-not $Added -and -not $Removed) { return }
    $apply = {
        param($work)
        foreach ($item in $work.Added) { Invoke-AccountCall "add '$item'" { & $work.Set $item $work.User $true } }
        foreach ($item in $work.Removed) { Invoke-AccountCall "remove '$item'" { & $work.Set $item $work.User $false } }
    }
    $after = @($Current + $Added | Where-Object { $_ -notin $Removed })
    New-Change $Attribute $apply @{ User = $User; Added = $Added; Removed = $Removed; Set = $Set } -Before $Current -After $after
}
