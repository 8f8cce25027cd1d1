# A file's owner, group and mode, in terms of its security descriptor.
# A mode is compared by the access that results, since Windows adds up all that an account is given.

$LocalSystem, $Administrators, $Everyone = 'S-1-5-18', 'S-1-5-32-544', 'S-1-1-0'
$Sid = [Security.Principal.SecurityIdentifier]

# $null if there is no such account.
function Resolve-Account([string]$Name) {
    if ($Name -match '^S-1(-[0-9]+)+$') { return $Sid::new($Name.ToUpperInvariant()).Value }
    if ($Name -match '^\.\\') { $Name = [Environment]::MachineName + $Name.Substring(1) }
    try { return [Security.Principal.NTAccount]::new($Name).Translate($Sid).Value }
    catch [Security.Principal.IdentityNotMappedException] { return $null }
}

function Get-AccountName([string]$Account) {
    try { return $Sid::new($Account).Translate([Security.Principal.NTAccount]).Value } catch { return $Account }
}

function Test-HasPermissions($Params) {
    return [bool]($Params['owner'] -or $Params['group'] -or $Params['mode'])
}

function Read-Security([string]$Path) {
    if ([IO.Directory]::Exists($Path)) { $security = [Security.AccessControl.DirectorySecurity]::new($Path, 'Owner, Group, Access') }
    else { $security = [Security.AccessControl.FileSecurity]::new($Path, 'Owner, Group, Access') }
    return [Security.AccessControl.RawSecurityDescriptor]::new($security.GetSecurityDescriptorBinaryForm(), 0)
}

function Write-Security([string]$Path, [string]$Sddl, [string]$Sections) {
    if ([IO.Directory]::Exists($Path)) {
        $item, $security = [IO.DirectoryInfo]::new($Path), [Security.AccessControl.DirectorySecurity]::new()
    } else {
        $item, $security = [IO.FileInfo]::new($Path), [Security.AccessControl.FileSecurity]::new()
    }
    $security.SetSecurityDescriptorSddlForm($Sddl, $Sections)
    if ($PSVersionTable.PSVersion.Major -le 5) { $item.SetAccessControl($security) }
    else { [IO.FileSystemAclExtensions]::SetAccessControl($item, $security) }
}

# The digits for owner, group and others. Whoever may list a directory may enter it.
function Get-ModeDigits([string]$Mode, [bool]$IsDirectory) {
    foreach ($place in 1..3) {
        $digit = [int]$Mode.Substring($place, 1)
        if ($IsDirectory -and $digit -band 4) { $digit -bor 1 } else { $digit }
    }
}

function Get-AccessMask([int]$Digit, [bool]$IsDirectory) {
    $mask = 0
    if ($Digit -band 4) { $mask = $mask -bor 0x120089 }
    if ($Digit -band 2) { $mask = $mask -bor 0x120116 }
    if ($Digit -band 1) { $mask = $mask -bor 0x1200a0 }
    if ($IsDirectory -and ($Digit -band 3) -eq 3) { $mask = $mask -bor 0x40 }
    return $mask
}

# What is made in a directory later can be read by those who can list it, and changed by its owner.
function ConvertTo-AccessList([string]$Mode, [string]$Owner, [string]$Group, [bool]$IsDirectory) {
    $digits = Get-ModeDigits $Mode $IsDirectory
    $inherit = if ($IsDirectory) { 'OICI' } else { '' }
    $list = "D:P(A;$inherit;FA;;;SY)(A;$inherit;FA;;;BA)"
    $accounts = $Owner, $Group, $Everyone
    foreach ($place in 0..2) {
        $mask = Get-AccessMask $digits[$place] $IsDirectory
        if ($place -eq 0) { $mask = $mask -bor 0x1f0180 }
        if ($mask) { $list += '(A;;0x{0:x};;;{1})' -f $mask, $accounts[$place] }
        if ($IsDirectory -and $digits[$place] -band 4) {
            $handedDown = if ($place -eq 0) { Get-AccessMask $digits[0] $true } else { 0x1200a9 }
            $list += '(A;OICIIO;0x{0:x};;;{1})' -f $handedDown, $accounts[$place]
        }
    }
    if ($IsDirectory) { $list += '(A;OICIIO;FA;;;CO)' }
    return $list
}

# Three digits, and a + if the list also names other accounts or denies something.
function Get-EffectiveMode($Security) {
    if ($null -eq $Security.DiscretionaryAcl) { return '0777' }
    $owner, $group = "$($Security.Owner)", "$($Security.Group)"
    $given, $extra = @{}, ''
    foreach ($entry in $Security.DiscretionaryAcl) {
        if ([int]$entry.AceFlags -band 8) { continue }  # only for what is inside
        $account, $mask = "$($entry.SecurityIdentifier)", $entry.AccessMask
        if ($entry.AceType -ne 'AccessAllowed') { $extra = '+'; continue }
        if ($account -notin $owner, $group, $Everyone, $LocalSystem, $Administrators) { $extra = '+' }
        # The right to change the list or the owner is as good as the right to write.
        $writes = if ($account -eq $owner) { 6 } else { 0xc0006 }
        $digit = 4 * [int][bool]($mask -band 1) + 2 * [int][bool]($mask -band $writes) + [int][bool]($mask -band 0x20)
        $given[$account] = [int]$given[$account] -bor $digit
    }
    $identity = [Security.Principal.WindowsIdentity]::GetCurrent()
    $given[$LocalSystem] = $given[$Administrators] = 7
    if ([Security.Principal.WindowsPrincipal]::new($identity).IsInRole($Sid::new($Administrators))) {
        $given[$identity.User.Value] = 7
    }
    $others = [int]$given[$Everyone]
    return '0{0}{1}{2}{3}' -f ([int]$given[$owner] -bor $others), ([int]$given[$group] -bor $others), $others, $extra
}

# $Wanted has Owner and Group, lists of SIDs of which any will do, and Mode. Each may be empty.
function Get-PermissionDifferences([string]$Path, $Wanted) {
    $security = Read-Security $Path
    $accounts = @{}
    foreach ($part in 'owner', 'group') {
        $accounts[$part] = "$($security.$part)"
        if ($Wanted[$part] -and $accounts[$part] -notin $Wanted[$part]) {
            $before, $accounts[$part] = $accounts[$part], $Wanted[$part][0]
            @{
                Attribute = $part; Before = Get-AccountName $before; After = Get-AccountName $accounts[$part]
                Sddl = $part.Substring(0, 1).ToUpperInvariant() + ':' + $accounts[$part]; Section = $part
            }
        }
    }
    if (-not $Wanted.Mode) { return }
    $isDirectory = [IO.Directory]::Exists($Path)
    $list = ConvertTo-AccessList $Wanted.Mode $accounts.owner $accounts.group $isDirectory
    $goal = [Security.AccessControl.RawSecurityDescriptor]::new("O:$($accounts.owner)G:$($accounts.group)$list")
    $before = Get-EffectiveMode $security
    $security.Owner, $security.Group = $goal.Owner, $goal.Group
    $found, $pattern = (Get-EffectiveMode $security), (Get-EffectiveMode $goal)
    # A file system that makes its lists up from Unix modes grants reading and running as one right.
    # Such a list is never protected from inheritance, as one that was stored here would be.
    if (-not $security.ControlFlags.HasFlag([Security.AccessControl.ControlFlags]::DiscretionaryAclProtected)) {
        $pattern = $pattern.Replace('4', '[45]').Replace('6', '[67]')
    }
    if ($found -notmatch "^$pattern$") {
        @{
            Attribute = 'mode'; Before = $before; After = '0' + -join (Get-ModeDigits $Wanted.Mode $isDirectory)
            Sddl = $list; Section = 'Access'
        }
    }
}

# Some file systems accept a descriptor and drop it, so it is read again.
function Set-Permissions([string]$Path, $Wanted, [string]$Name = $Path) {
    $differences = @(Get-PermissionDifferences $Path $Wanted)
    if ($differences.Count -eq 0) { return }
    Write-Security $Path (-join $differences.Sddl) ($differences.Section -join ', ')
    foreach ($left in Get-PermissionDifferences $Path $Wanted) {
        throw "the file system did not keep the $($left.Attribute) $($left.After) of ${Name}: it is $($left.Before)"
    }
}
