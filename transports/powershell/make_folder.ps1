# Makes a private folder and prints its path. See uploads.py.
$ErrorActionPreference = 'Stop'
$parent = if ($env:ORCH_PARENT) { $env:ORCH_PARENT } else { [IO.Path]::GetTempPath() }
if (-not [IO.Directory]::Exists($parent)) { throw "$parent does not exist" }
$folder = [IO.DirectoryInfo]::new([IO.Path]::Combine($parent, $env:ORCH_NAME))

# The user, Administrators and SYSTEM, as which installers run. Nothing is inherited, and the
# folder is born with this ACL, so nobody can slip a file in first.
$user = [Security.Principal.WindowsIdentity]::GetCurrent().User.Value
$acl = [Security.AccessControl.DirectorySecurity]::new()
$acl.SetSecurityDescriptorSddlForm("D:P(A;OICI;FA;;;$user)(A;OICI;FA;;;BA)(A;OICI;FA;;;SY)", 'Access')
if ($PSVersionTable.PSVersion.Major -le 5) {
    $folder.Create($acl)
} else {
    [IO.FileSystemAclExtensions]::Create($folder, $acl)
}
$folder.FullName
