# Stands in for account_calls.ps1, as Microsoft documents those functions, on the file accounts.json.

class Accounts {
    static $All = (Get-Content -Raw "$env:LAB/accounts.json" | ConvertFrom-Json -AsHashtable)

    static Save() { [Accounts]::All | ConvertTo-Json -Depth 5 | Set-Content "$env:LAB/accounts.json" }
    static [string] Domain($Account) { return $Account.domain ?? [Environment]::MachineName }
    static [object] Local([string]$Name, [int]$Kind) {
        return [Accounts]::All.Values.Where({ $_.name -eq $Name -and $_.kind -eq $Kind -and $_.domain -in $null, 'BUILTIN' })[0]
    }
    static Add([string]$Name, [hashtable]$Account) {
        if ([Accounts]::Local($Name, 4)) { throw [ComponentModel.Win32Exception]::new(2223) }
        [Accounts]::All["S-1-5-21-1-$(Get-Random)"] = $Account + @{ name = $Name }
        [Accounts]::Save()
    }
    static Remove([string]$Name) { [Accounts]::All.Remove([Accounts]::SidOf($Name)); [Accounts]::Save() }
    static Toggle($Account, [string]$List, [string]$Item, [bool]$IsIn) {
        $Account[$List] = @($Account[$List].Where({ $_ -ne $Item })) + @(if ($IsIn) { $Item })
        [Accounts]::Save()
    }

    static [string] SidOf([string]$Name) {
        return [Accounts]::All.GetEnumerator().Where({ $Name -in $_.Value.name, "$([Accounts]::Domain($_.Value))\$($_.Value.name)" })[0].Key
    }
    static [string[]] NameOf([string]$Sid) {
        $account = [Accounts]::All[$Sid]
        return $account ? @([Accounts]::Domain($account), $account.name, $account.kind) : $null
    }
    static [int] Logon([string]$Domain, [string]$Name, [string]$Password, [int]$Kind) {
        return [Accounts]::Local($Name, 1).password -ceq $Password ? 0 : 1326
    }
    static [string[]] GetUser([string]$Name) {
        $user = [Accounts]::Local($Name, 1)
        return $user ? @("$($user.comment)", "$($user.home)") : $null
    }
    static AddUser([string]$Name, [string]$Password, [string]$Comment, [string]$Folder) {
        if ($Password.Length -lt 8) { throw [ComponentModel.Win32Exception]::new(2245) }
        [Accounts]::Add($Name, @{ kind = 1; password = $Password; comment = $Comment; home = $Folder })
    }
    static SetUser([string]$Name, [string]$Attribute, [string]$Value) { [Accounts]::Local($Name, 1)[$Attribute] = $Value; [Accounts]::Save() }
    static RemoveUser([string]$Name) { [Accounts]::Remove($Name) }
    static [string[]] GroupsOf([string]$Name) {
        $sid = [Accounts]::SidOf($Name)
        return @([Accounts]::All.Values.Where({ $sid -in $_.members }).ForEach({ $_.name }))
    }
    static [string[]] Members([string]$Group) {
        $found = [Accounts]::Local($Group, 4)
        if ($found) { return @($found.members) } else { return $null }
    }
    static AddGroup([string]$Name) { [Accounts]::Add($Name, @{ kind = 4; members = @() }) }
    static RemoveGroup([string]$Name) { [Accounts]::Remove($Name) }
    static SetMember([string]$Group, [string]$Sid, [bool]$Belongs) { [Accounts]::Toggle([Accounts]::Local($Group, 4), 'members', $Sid, $Belongs) }
    static [string[]] Rights([string]$Sid) { return @([Accounts]::All[$Sid].rights.ForEach({ $_ })) }
    static SetRight([string]$Sid, [string]$Right, [bool]$Holds) { [Accounts]::Toggle([Accounts]::All[$Sid], 'rights', $Right, $Holds) }
    static AddProfile([string]$Sid, [string]$Name) { New-Item "$env:LAB/profile-$Sid" }
    static RemoveProfile([string]$Sid) { Remove-Item "$env:LAB/profile-$Sid" }
}

[psobject].Assembly.GetType('System.Management.Automation.TypeAccelerators')::Add('OrchAccounts', [Accounts])
