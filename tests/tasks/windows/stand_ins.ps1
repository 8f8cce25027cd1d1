# What only Windows has, for the runner under PowerShell for Linux. Its state is in files under $env:LAB.

function Test-Elevated { $true }
function Test-TrustedOwner { $true }
function Initialize-StateFolder([string]$Folder) { [void][IO.Directory]::CreateDirectory($Folder) }
function Stop-ProcessTree($Process) { $Process.Kill($true); $Process.WaitForExit() }
function Get-Facts { @{ kernel = 'windows'; os = @{ name = 'windows'; family = 'windows' } } }
function Get-ExternalFacts { @{ Texts = @(); Failures = @() } }

function Read-MachineKey([string]$Path) {
    if ($Path -like '*reboot-needed' -and (Test-Path "$env:LAB/volatile")) { Read-Json (Get-Content -Raw "$env:LAB/volatile") } else { @{} }
}

$ProviderStandIns = @'
function Write-RebootNote([string]$Name, [string]$Note) { Set-Content "$env:LAB/volatile" (Format-Json @{ $Name = $Note }) }
function Get-OwnToken { @{ Sid = 'S-1-5-21-1-1000'; Groups = @('S-1-1-0', 'S-1-5-21-9-512') } }
function Import-AccountCalls {
    if (-not ('OrchAccounts' -as [type])) { & "$env:LAB/accounts.ps1" }
}
'@

function Get-Provider([string]$Name) {
    $Orch.Providers[$Name] ??= New-Module -ScriptBlock ([scriptblock]::Create("$($Orch.Sources[$Name])`n$ProviderStandIns`nExport-ModuleMember"))
    $Orch.Providers[$Name]
}
