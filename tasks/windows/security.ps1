# Reading and writing security descriptors, and what they say of ordinary users.

# Everyone, Authenticated Users and Users.
$OrdinaryUsers = 'S-1-1-0', 'S-1-5-11', 'S-1-5-32-545'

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

function Copy-Security([string]$From, [string]$To) {
    # For a staged file, which is to be no more readable than the old one and to have its owner.
    try { $old, $new = (Read-Security $From), (Read-Security $To) }
    catch [NotSupportedException] { return }  # the file system has no access lists
    $sections = @('Owner', 'Group', 'Access' | Where-Object { $old.GetSddlForm($_) -ne $new.GetSddlForm($_) }) -join ', '
    if (-not $sections) { return }
    try { Write-Security $To $old.GetSddlForm($sections) $sections }
    catch { throw [UnauthorizedAccessException]::new("cannot keep the owner and access list of ${From}: $(Format-Problem $_)") }
}

function Test-OrdinaryUsersRead([Security.AccessControl.RawSecurityDescriptor]$Security, [switch]$OrHandedDown) {
    if ($null -eq $Security.DiscretionaryAcl) { return $true }
    # Reading a file's data or a key's values, GENERIC_ALL and GENERIC_READ.
    $reading = 1 -bor 0x10000000 -bor 0x80000000
    $isAllowed = $false
    foreach ($entry in $Security.DiscretionaryAcl) {
        if (-not ($entry.AccessMask -band $reading) -or ([int]$entry.AceFlags -band 8 -and -not $OrHandedDown)) { continue }
        if ("$($entry.AceType)" -like 'AccessDenied*') { return $false }
        if ($entry.AceType -eq 'AccessAllowed' -and "$($entry.SecurityIdentifier)" -in $OrdinaryUsers) { $isAllowed = $true }
    }
    $isAllowed
}
