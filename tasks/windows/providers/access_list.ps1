# What an owner, a group and a mode mean as an access list. Nothing here reads or changes the host.
#
# A descriptor has Owner and Group (SIDs), IsProtected (from inheritance) and Entries, which is $null
# if there is no list at all. An entry has Account, Mask, Flags and Denies.
#
# The masks are Puppet's. Its agent is SYSTEM, which keeps full control and is the group of all that
# it makes. orch is a login, so Administrators keep control, and the group is never the login's.

$LocalSystem, $Administrators, $Everyone, $CreatorOwner = 'S-1-5-18', 'S-1-5-32-544', 'S-1-1-0', 'S-1-3-0'
# Nobody and All Application Packages, which let in no user.
$Harmless = 'S-1-0-0', 'S-1-15-2-1'
$FullControl = 0x1f01ff
$ToFiles, $ToFolders, $InheritOnly, $Inherited = 1, 2, 8, 16

function New-Entry([string]$Account, [int]$Mask, [int]$Flags = 0, [bool]$Denies = $false) {
    return @{ Account = $Account; Mask = $Mask; Flags = $Flags; Denies = $Denies }
}

# The digits for owner, group and others. Whoever may list a directory may enter it.
function Get-ModeDigits([string]$Mode, [bool]$IsDirectory) {
    foreach ($place in 1..3) {
        $digit = [int]$Mode.Substring($place, 1)
        if ($IsDirectory -and $digit -band 4) { $digit -bor 1 } else { $digit }
    }
}

function Get-AccessMask([int]$Digit, [switch]$ForOwner) {
    # An owner may always delete it, and change its list and attributes.
    $mask = if ($ForOwner) { 0x1f0180 } elseif ($Digit) { 0x120080 } else { 0 }
    if ($Digit -band 4) { $mask = $mask -bor 0x120089 }
    if ($Digit -band 2) { $mask = $mask -bor 0x120116 }
    if ($Digit -band 1) { $mask = $mask -bor 0x120020 }
    if (($Digit -band 3) -eq 3) { $mask = $mask -bor 0x40 }
    if ($Digit -eq 7) { $mask = $FullControl }
    return $mask
}

# A new file has its maker's primary group, which is mostly Domain Users (513) or Domain Computers.
function Test-GroupWasChosen($Found) {
    if ($Found.Group -match '\AS-1-5-21-.*-51[35]\z') { return $false }
    foreach ($entry in $Found.Entries) {
        if ($entry.Account -eq $Found.Group -and -not $entry.Denies -and -not ($entry.Flags -band $Inherited)) { return $true }
    }
    return $false
}

function Get-ModeEntries($Goal, $Wanted, [bool]$HasGroup, [bool]$IsDirectory, [bool]$KeepAdministrators) {
    $ownerDigit, $groupDigit, $otherDigit = Get-ModeDigits $Wanted.Mode $IsDirectory
    $ownerMask, $groupMask = (Get-AccessMask $ownerDigit -ForOwner), (Get-AccessMask $groupDigit)
    if (-not $HasGroup) { $groupMask = 0 }
    if ($Goal.Owner -eq $Goal.Group) { $ownerMask, $groupMask = ($ownerMask -bor $groupMask), 0 }
    New-Entry $Goal.Owner $ownerMask
    if ($groupMask) { New-Entry $Goal.Group $groupMask }
    if ($otherDigit) { New-Entry $Everyone (Get-AccessMask $otherDigit) }
    $toContents = if ($IsDirectory) { $ToFiles -bor $ToFolders } else { 0 }
    # SYSTEM has less than full control only where the resource itself makes it owner or group.
    $roles = @('Owner', 'Group' | Where-Object { $Goal[$_] -eq $LocalSystem })
    if (-not $HasGroup -or -not $roles -or ($roles | Where-Object { -not $Wanted[$_] })) { New-Entry $LocalSystem $FullControl $toContents }
    $ownItAlready = -not $IsDirectory -and $Goal.Owner -eq $Administrators -and ($ownerDigit -band 6) -eq 6
    if ($KeepAdministrators -and -not $ownItAlready) { New-Entry $Administrators $FullControl $toContents }
    if (-not $IsDirectory) { return }
    # What is made inside is its maker's. Puppet adds the maker's primary group.
    New-Entry $CreatorOwner $ownerMask ($InheritOnly -bor $ToFolders)
    New-Entry $CreatorOwner ($ownerMask -band -bnot 0xc0020) ($InheritOnly -bor $ToFiles)
}

# What $From had goes to $To. An inherited entry cannot be taken away, so it is copied.
function Move-Entries([object[]]$Entries, [string]$From, [string]$To, [bool]$KeepAdministrators) {
    foreach ($entry in $Entries) {
        if ($entry.Account -ne $From -or $From -eq $To) { $entry; continue }
        New-Entry $To $entry.Mask ($entry.Flags -band -bnot $Inherited) $entry.Denies
        $isKept = $From -eq $LocalSystem -or ($From -eq $Administrators -and $KeepAdministrators)
        if ($isKept -or $entry.Flags -band $Inherited) { $entry }
    }
}

# The descriptor that $Found is to become. $Wanted has Owner, Group and Mode, each of which may be empty.
function Get-WantedDescriptor($Found, $Wanted, [bool]$IsDirectory, [bool]$KeepAdministrators) {
    $goal = @{ Owner = $Found.Owner; Group = $Found.Group; IsProtected = $Found.IsProtected; Entries = $null }
    foreach ($role in 'Owner', 'Group') { if ($Wanted[$role]) { $goal[$role] = $Wanted[$role] } }
    if ($Wanted.Mode) {
        $goal.HasGroup = $Wanted.Group -or (Test-GroupWasChosen $Found)
        $goal.Entries = @(Get-ModeEntries $goal $Wanted $goal.HasGroup $IsDirectory $KeepAdministrators)
        $goal.IsProtected = $true
    } elseif ($null -ne $Found.Entries) {
        $entries = @(Move-Entries $Found.Entries $Found.Owner $goal.Owner $KeepAdministrators)
        if ($Found.Group -ne $Found.Owner) { $entries = @(Move-Entries $entries $Found.Group $goal.Group $KeepAdministrators) }
        $own = $entries | Where-Object { $_.Account -eq $goal.Owner -and -not ($_.Flags -band $InheritOnly) }
        # A login that made the file may have reached it through a group alone.
        if ($goal.Owner -ne $Found.Owner -and -not $own) { $entries += New-Entry $goal.Owner (Get-AccessMask (6 + $IsDirectory) -ForOwner) }
        # Windows stops at the first entry that answers, so the order is: denied, allowed, inherited.
        $explicit = @($entries | Where-Object { -not ($_.Flags -band $Inherited) })
        $goal.Entries = @($explicit | Where-Object { $_.Denies }) + @($explicit | Where-Object { -not $_.Denies }) +
            @($entries | Where-Object { $_.Flags -band $Inherited })
    }
    return $goal
}

# Three digits, and a + if the list also names other accounts, denies something, or is a folder's that
# hands down more than it has. $Administrator is an account that is known to be one of them.
function Get-EffectiveMode($Descriptor, [string]$Administrator) {
    if ($null -eq $Descriptor.Entries) { return '0777' }
    $owner, $group = $Descriptor.Owner, $Descriptor.Group
    $given, $extra = @{}, ''
    foreach ($entry in $Descriptor.Entries) {
        $account, $mask = $entry.Account, $entry.Mask
        if ($entry.Flags -band $InheritOnly) {
            $isWide = $account -in $Everyone, $group -and $account -notin $LocalSystem, $Administrators
            if ($isWide -and $Descriptor.IsProtected -and -not $entry.Denies) { $extra = '+' }
            continue
        }
        if ($entry.Denies) { $extra = '+'; continue }
        if ($account -notin @($owner, $group, $Everyone, $LocalSystem, $Administrators) + $Harmless) { $extra = '+' }
        # The right to change the list or the owner is as good as the right to write.
        $writes = if ($account -eq $owner) { 6 } else { 0xc0006 }
        $digit = 4 * [int][bool]($mask -band 1) + 2 * [int][bool]($mask -band $writes) + [int][bool]($mask -band 0x20)
        $given[$account] = [int]$given[$account] -bor $digit
    }
    if ($Administrator) { $given[$Administrator] = [int]$given[$Administrator] -bor [int]$given[$Administrators] }
    $others = [int]$given[$Everyone]
    return '0{0}{1}{2}{3}' -f ([int]$given[$owner] -bor $others), ([int]$given[$group] -bor $others), $others, $extra
}

# By the access that results, since Windows adds up all that an account is given.
function Test-HasMode($Found, $Wanted, [bool]$IsDirectory, [string]$Administrator) {
    $mode = Get-EffectiveMode $Found $Administrator
    $readings = @($Wanted)
    # A group that gets nothing has no entry, so the list no longer shows whether it was chosen.
    if (-not $Wanted.Group -and $Found.Group -ne $LocalSystem -and $Wanted.Mode.Substring(2, 1) -eq '0') {
        $readings += @{ Owner = $Wanted.Owner; Group = $Found.Group; Mode = $Wanted.Mode }
    }
    foreach ($reading in $readings) {
        # A list that Puppet made has no entry for Administrators, and is as good.
        foreach ($keepAdministrators in [bool]$Administrator, $false) {
            $pattern = Get-EffectiveMode (Get-WantedDescriptor $Found $reading $IsDirectory $keepAdministrators) $Administrator
            # A file system that makes its lists up from Unix modes grants reading and running as one right.
            # Such a list is never protected from inheritance, as one that was stored here would be.
            if (-not $Found.IsProtected) { $pattern = $pattern.Replace('4', '[45]').Replace('6', '[67]') }
            if ($mode -match "^$pattern$") { return $true }
        }
    }
    return $false
}

function Format-AccessList($Descriptor) {
    $entries = foreach ($entry in $Descriptor.Entries) {
        $flags = foreach ($bit in 0..4) { if ($entry.Flags -band (1 -shl $bit)) { ('OI', 'CI', 'NP', 'IO', 'ID')[$bit] } }
        '({0};{1};0x{2:x};;;{3})' -f $(if ($entry.Denies) { 'D' } else { 'A' }), (-join $flags), $entry.Mask, $entry.Account
    }
    return 'D:' + $(if ($Descriptor.IsProtected) { 'P' }) + -join $entries
}
