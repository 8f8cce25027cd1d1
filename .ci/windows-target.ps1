# Makes a throwaway CI machine a target for the controller in its own WSL. Not yet run.
$ErrorActionPreference = 'Stop'

$password = 'Aa1-' + [Guid]::NewGuid().ToString('N')
"::add-mask::$password"
[IO.File]::AppendAllText($env:GITHUB_ENV, "TEST_PASSWORD=$password`n")
$null = New-LocalUser orchtest -Password (ConvertTo-SecureString $password -AsPlainText -Force)
Add-LocalGroupMember -SID S-1-5-32-544 -Member orchtest

# Or a local administrator is an ordinary user over the network.
$policies = 'HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System'
Set-ItemProperty $policies LocalAccountTokenFilterPolicy 1 -Type DWord
Enable-PSRemoting -Force -SkipNetworkProfileCheck
# WSL takes its address from these ranges.
$null = New-NetFirewallRule -DisplayName 'orch tests' -Protocol TCP -LocalPort 22, 5985 -RemoteAddress '172.16.0.0/12', '192.168.0.0/16'
