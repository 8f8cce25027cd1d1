# The folder in which the runner keeps its records, and the lock on it.

$AdministratorsSid = 'S-1-5-32-544'
$SystemSid = 'S-1-5-18'

function Test-Elevated {
    $me = [Security.Principal.WindowsPrincipal][Security.Principal.WindowsIdentity]::GetCurrent()
    $me.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)
}

function Test-TrustedOwner([string]$Path) {
    $owner = (Get-Acl -LiteralPath $Path).GetOwner([Security.Principal.SecurityIdentifier]).Value
    $owner -in $AdministratorsSid, $SystemSid, [Security.Principal.WindowsIdentity]::GetCurrent().User.Value
}

function Get-StateFolder {
    if ($env:ORCH_STATE_DIR) { return $env:ORCH_STATE_DIR }
    $base = if (Test-Elevated) { 'CommonApplicationData' } else { 'LocalApplicationData' }
    [IO.Path]::Combine([Environment]::GetFolderPath($base), 'orch')
}

function Initialize-StateFolder([string]$Folder) {
    # Any user may create and read folders in ProgramData, and backups hold secrets.
    $me = [Security.Principal.WindowsIdentity]::GetCurrent().User.Value
    $owner = if (Test-Elevated) { $AdministratorsSid } else { $me }
    if (-not [IO.Directory]::Exists($Folder)) {
        # Born with its ACL: set afterwards, a kill in between would leave it open for ever.
        $acl = [Security.AccessControl.DirectorySecurity]::new()
        $acl.SetSecurityDescriptorSddlForm("O:${owner}D:P(A;OICI;FA;;;$owner)(A;OICI;FA;;;$SystemSid)", 'Owner, Access')
        if ($PSVersionTable.PSVersion.Major -le 5) { [IO.DirectoryInfo]::new($Folder).Create($acl) }
        else { [IO.FileSystemAclExtensions]::Create([IO.DirectoryInfo]::new($Folder), $acl) }
    }
    if (-not (Test-TrustedOwner $Folder)) { throw "the state folder $Folder belongs to another user: remove it" }
}

function Lock-Host([string]$Folder, [bool]$Noop, [double]$Timeout) {
    # Outputs the open lock file, which Windows closes if this process dies.
    $path = [IO.Path]::Combine($Folder, 'lock')
    if (-not $Noop) { Initialize-StateFolder $Folder }
    # No run has been here, and a preview creates nothing.
    elseif (-not [IO.File]::Exists($path)) { return }
    $waited = [Diagnostics.Stopwatch]::StartNew()
    $announced = $false
    while ($true) {
        try {
            if ($Noop) { return [IO.FileStream]::new($path, 'Open', 'Read', 'Read') }
            return [IO.FileStream]::new($path, 'OpenOrCreate', 'ReadWrite', 'None')
        } catch [IO.IOException] {
            $sharingViolation = 32
            if (($_.Exception.GetBaseException().HResult -band 0xFFFF) -ne $sharingViolation) { throw }
        }
        if ($waited.Elapsed.TotalSeconds -ge $Timeout) {
            throw [TimeoutException]::new("another orch run held the lock on $Folder for $Timeout s")
        }
        if ($waited.Elapsed.TotalSeconds -ge 2 -and -not $announced) {
            Send-Warning 'waiting for another orch run on this host to finish'
            $announced = $true
        }
        [Threading.Thread]::Sleep(50)
    }
}
