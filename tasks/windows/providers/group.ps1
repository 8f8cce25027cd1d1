# uses: accounts_way_in

function Get-Changes($Resource) {
    $params = $Resource.Params
    $name = Get-LocalName $params.name
    $members = $null
    if ($name) { $members = [OrchAccounts]::Members($name) }
    if ($null -ne $members) { return Get-GroupChanges $Resource $name $members }
    if ($foreign = Find-ForeignAccount $params.name $name) {
        if ($params.ensure -eq 'absent' -or $params.Contains('members')) { throw "'$($foreign.Shown)' is not a local group, so orch cannot change it" }
        return Assert-Sid $params 'gid' $foreign
    }
    if ($params.ensure -eq 'absent') { return }
    if (-not $name) { throw "there is no group '$($params.name)', and orch creates only local ones" }
    Assert-Sid $params 'gid' $null
    $wanted = @(Find-Members $params)
    $create = { param($name) Invoke-AccountCall 'create the group' { [OrchAccounts]::AddGroup($name) } }
    New-Change 'ensure' $create $name -Before 'absent' -After 'present'
    if ($wanted) { New-MembersChange $name @() $wanted @() }
}

function Get-GroupChanges($Resource, [string]$Name, [string[]]$Members) {
    $params = $Resource.Params
    if ($params.ensure -eq 'absent') {
        $remove = { param($name) Invoke-AccountCall 'remove the group' { [OrchAccounts]::RemoveGroup($name) } }
        $group = Find-LocalAccount $Name
        if ($group.Sid -like 'S-1-5-32-*') { throw "Windows does not let its own group '$Name' be removed" }
        return New-Change 'ensure' $remove $Name -Before 'present' -After 'absent'
    }
    if ($params['gid']) { Assert-Sid $params 'gid' (Find-LocalAccount $Name) }
    if (-not $params.Contains('members')) { return }
    $wanted = @(Find-Members $params)
    $joining = @($wanted | Where-Object { $_ -notin $Members })
    $leaving = @($Members | Where-Object { $params.auth_membership -and $_ -notin $wanted })
    if ($leaving) { Assert-StaysAdministrator (Find-LocalAccount $Name) $leaving $joining }
    if ($joining -or $leaving) { New-MembersChange $Name $Members $joining $leaving }
}

function Find-Members($Params) {
    # Their SIDs, without the users that this run has yet to create.
    $sids = foreach ($member in $Params['members']) {
        if ($account = Find-Account $member) { $account.Sid }
        elseif ($member -notin $Params.joining) { throw (New-Unusable "there is no account '$member'") }
    }
    $sids | Select-Object -Unique
}

function New-MembersChange([string]$Name, [string[]]$Members, [string[]]$Joining, [string[]]$Leaving) {
    $before = @($Members | ForEach-Object { (Find-Account $_).Shown })
    $after = @($Members + $Joining | Where-Object { $_ -notin $Leaving } | ForEach-Object { (Find-Account $_).Shown })
    New-Change 'members' { param($work) Set-Members @work } @{ Name = $Name; Joining = $Joining; Leaving = $Leaving } -Before $before -After $after
}

function Set-Members([string]$Name, [string[]]$Joining, [string[]]$Leaving) {
    # Nobody leaves until all have joined, so that a failure does not leave the group empty.
    foreach ($sid in $Joining) { Invoke-AccountCall "add '$((Find-Account $sid).Shown)'" { [OrchAccounts]::SetMember($Name, $sid, $true) } }
    foreach ($sid in $Leaving) { Invoke-AccountCall "remove '$((Find-Account $sid).Shown)'" { [OrchAccounts]::SetMember($Name, $sid, $false) } }
}
