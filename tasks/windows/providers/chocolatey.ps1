# uses: chocolatey_versions

# 2 is "nothing to do" where enhanced exit codes are on; 1605 and 1614 say that it was gone already.
$ChocoSuccess = 0, 2, 1605, 1614, 1641, 3010
# It stops with 350 or 1604 if it is set to, and finds a reboot pending.
$ChocoReboot = 350, 1604, 1641, 3010
$ReadSeconds = 600

function Get-Changes($Resource) {
    $params = $Resource.Params
    $package = @{ Resource = $Resource; Id = $params.name.Split(' ')[0]; Source = @(if ($params['source']) { '--source', $params.source }) }
    $package.Key = "Chocolatey[$($package.Id.ToLowerInvariant())]"
    if ($params.ensure -eq 'absent' -and -not (Find-Chocolatey)) { return }
    $installed = Get-InstalledVersion $package
    $package.Version = Get-WantedVersion $package $installed
    # A run that was cut short may have lifted a pin and not put it back.
    $isPinOwed = [bool](Get-Unfinished $package.Key)
    if (-not ($package.Version -or $params['mark'] -or $isPinOwed)) { return }
    $package.IsPinned = $installed -and (Get-Pins).ContainsKey($package.Id)
    $package.KeepsPin = $params.ensure -ne 'absent' -and $params['mark'] -ne 'none' -and ($package.IsPinned -or $isPinOwed)
    if ($package.Version) {
        if ($package.Version -eq 'absent' -and $package.Id -eq 'openssh' -and (Get-WayInService) -eq 'sshd') { throw (Format-Lockout 'removing openssh') }
        New-Change 'ensure' { param($package) Sync-Package $package } $package -Before $(if ($installed) { $installed } else { 'absent' }) -After $package.Version
    }
    $shouldBePinned = $params['mark'] -eq 'hold' -or $package.KeepsPin
    if ($params.ensure -ne 'absent' -and ($shouldBePinned -ne $package.IsPinned -or $isPinOwed)) {
        $before, $after = foreach ($isHeld in $package.IsPinned, $shouldBePinned) { if ($isHeld) { 'hold' } else { 'none' } }
        New-Change 'mark' { param($call) Set-Pin @call } @{ Package = $package; IsPinned = $shouldBePinned } -Before $before -After $after
    }
}

function Get-WantedVersion($Package, [string]$Installed) {
    # 'absent', 'present', or the version to install. Nothing if the package is as it should be.
    $ensure = $Package.Resource.Params.ensure
    if ($ensure -eq 'absent') { if ($Installed) { 'absent' } }
    elseif ($ensure -in 'present', 'latest' -and -not $Installed) { 'present' }
    elseif ($ensure -eq 'latest') { Find-Upgrade $Package $Installed }
    elseif ($ensure -eq 'present' -or ($Installed -and (Test-Version $Installed $ensure))) { return }
    elseif ($ensure -match '[<>]') { Find-BestVersion $Package $ensure }
    else { $ensure.TrimStart([char[]]'= ') }
}

function Find-Upgrade($Package, [string]$Installed) {
    # A row has the id, the installed version, the newest one and whether it is pinned.
    $row = Read-Rows (@('upgrade', $Package.Id, '--noop') + $Package.Source) $Package | Where-Object { $_.Id -eq $Package.Id } | Select-Object -Last 1
    if (-not $row.Newest) { throw (New-SourceProblem $Package "Chocolatey's sources do not say which version of $($Package.Id) is the newest") }
    if ((Compare-Version $row.Newest $Installed) -gt 0) { $row.Newest }
}

function Find-BestVersion($Package, [string]$Bounds) {
    $best = $null
    foreach ($row in Read-Rows (@('search', $Package.Id, '--exact', '--all-versions') + $Package.Source) $Package) {
        if ($row.Id -eq $Package.Id -and (Test-Version $row.Version $Bounds) -and (-not $best -or (Compare-Version $row.Version $best) -gt 0)) { $best = $row.Version }
    }
    if (-not $best) { throw (New-SourceProblem $Package "Chocolatey's sources have no version of $($Package.Id) that is $Bounds") }
    $best
}

function New-SourceProblem($Package, [string]$Problem) {
    # In a preview, the source may be what an earlier change was to bring.
    if ($Package.Resource.Noop -and $Orch.Previewed.Count) { New-Unusable $Problem } else { $Problem }
}

function Sync-Package($Package) {
    $params, $version = $Package.Resource.Params, $Package.Version
    if ($Package.IsPinned) {
        if ($Package.KeepsPin) { Set-Unfinished $Package.Key @{ pin = $true } }
        $null = Invoke-Choco 'pin', 'remove', '-n', $Package.Id $Package
    }
    $words = if ($version -eq 'absent') { @('uninstall', $Package.Id, '-fy') + $Package.Source + @($params['uninstall_options']) }
    elseif ($version -eq 'present') { @('install', $Package.Id, '-y', '--no-progress') + $Package.Source + @($params['install_options']) }
    else { @('upgrade', $Package.Id, '--version', $version, '-y', '--no-progress') + $Package.Source + @($params['install_options']) }
    try { $output = Invoke-Choco $words $Package -IsChange }
    finally {
        Clear-Cached
        $now = Get-InstalledVersion $Package
        if ($Package.IsPinned -and $now -and ($Package.KeepsPin -or $version -eq 'absent')) { Set-Pin $Package $true }
    }
    $isDone = if ($version -eq 'absent') { -not $now } else { $now -and ($version -eq 'present' -or (Test-Version $now $version)) }
    if (-not $isDone) { throw "the package should be $version but is $(if ($now) { $now } else { 'absent' }):`n$output" }
}

function Set-Pin($Package, [bool]$IsPinned) {
    Clear-Cached
    if ((Get-Pins).ContainsKey($Package.Id) -ne $IsPinned) {
        $null = Invoke-Choco 'pin', $(if ($IsPinned) { 'add' } else { 'remove' }), '-n', $Package.Id $Package
    }
    Set-Unfinished $Package.Key $null
}

function Get-InstalledVersion($Package) {
    # From version 2 on `list` is always local, and passes over -lo if it is given with -r.
    (Get-Cached 'chocolatey' { Get-VersionTable 'list', '-lo' })[$Package.Id]
}

function Get-Pins { Get-Cached 'chocolatey pins' { Get-VersionTable 'pin', 'list' } }

function Get-VersionTable([string[]]$Words) {
    $versions = @{}
    foreach ($row in Read-Rows $Words) { $versions[$row.Id] = $row.Version }
    $versions
}

function Read-Rows([string[]]$Words, $Package) {
    $output = try { Invoke-Choco ($Words + '-r') $Package -Timeout $ReadSeconds }
    catch { if ($Package) { throw (New-SourceProblem $Package (Format-Problem $_)) } else { throw } }
    foreach ($row in [regex]::Matches($output, '(?m)^([\w.+-]+)\|([^|\s]*)(?:\|([^|\s]*))?')) {
        @{ Id = $row.Groups[1].Value; Version = $row.Groups[2].Value; Newest = $row.Groups[3].Value }
    }
}

function Find-Chocolatey {
    # Its folder. The registry comes first, since this run may have installed it.
    $registered = (Read-MachineKey 'SYSTEM\CurrentControlSet\Control\Session Manager\Environment').ChocolateyInstall
    foreach ($folder in $registered, $env:ChocolateyInstall, "$env:ProgramData\chocolatey") {
        if ($folder -and [IO.File]::Exists([IO.Path]::Combine($folder, 'choco.exe'))) { return $folder }
    }
}

function Invoke-Choco([string[]]$Words, $Package, [double]$Timeout, [switch]$IsChange) {
    # Outputs what it printed.
    $folder = Find-Chocolatey
    if (-not $folder) { throw (New-Unusable 'Chocolatey is not installed') }
    # Puppet's quoting, on which manifests rely to pass quotes through to an installer.
    $line = @($Words | Where-Object { $_ } | ForEach-Object { if ($_.Contains(' ')) { '"' + $_.Replace('"', '\"') + '"' } else { $_ } }) -join ' '
    $done = Invoke-Program ([IO.Path]::Combine($folder, 'choco.exe')) $line @{ ChocolateyInstall = $folder } -Timeout $Timeout
    if ($done.TimedOut) { throw "choco $($Words[0]) gave no answer within $Timeout s" }
    $said = $done.Output.Trim()
    if (($IsChange -or $done.Code -notin $ChocoSuccess) -and $said.Length -gt 4000) { $said = $said.Substring($said.IndexOf([char]10, $said.Length - 4000) + 1) }
    if ($IsChange) { Write-ChocoLogs $Package.Resource $line $said $done.Code }
    if ($done.Code -notin $ChocoSuccess) { throw "choco $($Words[0]) exited with $($done.Code)$(if ($said) { ":`n$said" })" }
    $said
}

function Write-ChocoLogs($Resource, [string]$Line, [string]$Said, [int]$Code) {
    $settings = $Resource.Params['package_settings']
    if ($settings -and $settings['verbose'] -and -not $Resource.Sensitive) { Write-ResourceLog $Resource "choco $Line" 'info' }
    if ($settings -and $settings['log_output']) { Write-ResourceLog $Resource $Said 'info' }
    if ($Code -notin $ChocoReboot) { return }
    $Resource.RebootNeeded = $true
    Write-ResourceLog $Resource $(if ($Code -eq 1641) { 'the installer says that it has begun a reboot' } else { 'the package needs a reboot to finish' }) 'warning'
}
