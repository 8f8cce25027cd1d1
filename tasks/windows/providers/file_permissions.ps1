# uses: access_list
# Reading and setting a file's owner, group and mode.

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

# As access_list.ps1 takes it.
function Read-Descriptor([string]$Path) {
    $security = Read-Security $Path
    $found = @{
        Owner = "$($security.Owner)"; Group = "$($security.Group)"; Entries = $null
        IsProtected = $security.ControlFlags.HasFlag([Security.AccessControl.ControlFlags]::DiscretionaryAclProtected)
    }
    if ($null -eq $security.DiscretionaryAcl) { return $found }
    $found.Entries = @(foreach ($entry in $security.DiscretionaryAcl) {
            if ($entry.AceType -notin 'AccessAllowed', 'AccessDenied') { $found.HasConditions = $true }
            New-Entry $entry.SecurityIdentifier $entry.AccessMask ([int]$entry.AceFlags) ($entry.AceType -ne 'AccessAllowed')
        })
    return $found
}

# $Wanted has Owner and Group, lists of SIDs of which any will do, and Mode. Each may be empty.
# Gives the Differences, and the Sddl and its Sections that end them all in one write.
function Compare-Permissions([string]$Path, $Wanted) {
    $found, $isDirectory = (Read-Descriptor $Path), [IO.Directory]::Exists($Path)
    $administrator = if (Test-Elevated) { [Security.Principal.WindowsIdentity]::GetCurrent().User.Value }
    $plan = @{ Differences = @(); Sddl = ''; Sections = @() }
    $chosen = @{ Mode = $Wanted.Mode }
    foreach ($role in 'owner', 'group') {
        if (-not $Wanted[$role]) { continue }
        $chosen[$role] = if ($found[$role] -in $Wanted[$role]) { $found[$role] } else { $Wanted[$role][0] }
        if ($chosen[$role] -eq $found[$role]) { continue }
        $plan.Differences += @{ Attribute = $role; Before = Get-AccountName $found[$role]; After = Get-AccountName $chosen[$role] }
        $plan.Sddl += $role.Substring(0, 1).ToUpperInvariant() + ':' + $chosen[$role]
        $plan.Sections += $role
    }
    $hasMode = -not $Wanted.Mode -or (Test-HasMode $found $chosen $isDirectory $administrator)
    if ($hasMode -and -not $plan.Differences) { return $plan }
    if ($found.HasConditions -and -not $Wanted.Mode) { throw "the access list of $Path has conditional entries, which orch cannot carry over: set ``mode`` too" }
    $goal = Get-WantedDescriptor $found $chosen $isDirectory ([bool]$administrator)
    if (-not $hasMode) {
        $digits = Get-ModeDigits $Wanted.Mode $isDirectory
        $note = if (-not $goal.HasGroup -and $digits[1] -band -bnot $digits[2]) { 'no `group` is set, so none is given access' }
        $plan.Differences += @{ Attribute = 'mode'; Before = Get-EffectiveMode $found $administrator; After = '0' + -join $digits; Note = $note }
    }
    if ($null -ne $goal.Entries) {
        $plan.Sddl += Format-AccessList $goal
        $plan.Sections += 'Access'
    }
    return $plan
}

# Some file systems accept a descriptor and drop it, so it is read again.
function Set-Permissions([string]$Path, $Wanted, [string]$Name = $Path) {
    $plan = Compare-Permissions $Path $Wanted
    if (-not $plan.Differences) { return }
    Write-Security $Path $plan.Sddl ($plan.Sections -join ', ')
    foreach ($left in (Compare-Permissions $Path $Wanted).Differences) {
        throw "the file system did not keep the $($left.Attribute) $($left.After) of ${Name}: it is $($left.Before)"
    }
}
