# Which agent is installed, where, and how its services are set up.

function Get-Agent($Plan) {
    # Outputs name, version and location (its folder, or its executable), or nothing.
    if ($Plan.installer -eq 'executable') {
        $path = if ($Plan.path) { [Environment]::ExpandEnvironmentVariables($Plan.path) } else { Get-ServiceProgram $Plan }
        if (-not [IO.File]::Exists($path)) { return }
        return @{ name = $Plan.name; version = Read-ProgramVersion $path; location = $path }
    }
    $related = if ($Plan.upgrade_code) { Get-RelatedProducts $Plan.upgrade_code }
    $found = foreach ($program in Get-InstalledPrograms) {
        if ($program.Id -in $related -or $Plan.products.Where{ $program.Name -like $_ }) { $program }
    }
    # An MSI that does not remove its predecessor leaves both on the list.
    $program = $found | Sort-Object { $_.Id -eq $Plan.product_code }, { $_.Version -as [version] } | Select-Object -Last 1
    if ($program) { @{ name = $program.Name; version = $program.Version; location = Get-InstallFolder $Plan $program.Id } }
}

function Read-ProgramVersion([string]$Path) {
    $ran = Invoke-Program $Path '--version' -Timeout 60
    $number = 'v?(\d+(\.\d+)+\S*)'
    if ($ran.Output -match "(?m)^Version:\s*$number" -or $ran.Output -match $number) { return $Matches[1] }
    throw "$Path --version names no version"
}

function Get-ServiceValue([string]$Service, [string]$Name) {
    [string][Microsoft.Win32.Registry]::GetValue("HKEY_LOCAL_MACHINE\$ServicesKey\$Service", $Name, '')
}

function Get-ServiceProgram($Plan) {
    if (-not $Plan.services) { return }
    $line = Get-ServiceValue $Plan.services[0] 'ImagePath'
    if ($line -match '\A"([^"]+)"' -or $line -match '\A(.+?\.exe)(\s|\z)') { $Matches[1] }
}

function Get-InstallFolder($Plan, [string]$ProductCode) {
    $program = [string](Get-ServiceProgram $Plan)
    $claims = @([Microsoft.Win32.Registry]::GetValue("HKEY_LOCAL_MACHINE\$UninstallKey\$ProductCode", 'InstallLocation', ''))
    if ($Plan.is_puppet) {
        foreach ($name in 'RememberedInstallDir64', 'RememberedInstallDir') {
            $claims += [Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\SOFTWARE\Puppet Labs\Puppet', $name, '')
        }
    }
    # A remembered folder outlives an uninstall, so the service has to bear it out.
    foreach ($claim in $claims.Where{ $_ }) {
        $folder = $claim.TrimEnd('\')
        if (-not $program -or $program.StartsWith("$folder\", 'OrdinalIgnoreCase')) { return $folder }
    }
    if (-not $program) { return }
    $folder = [IO.Path]::GetDirectoryName($program)
    for ($above = $folder; $above; $above = [IO.Path]::GetDirectoryName($above)) {
        if ([IO.File]::Exists("$above\VERSION")) { return $above }
    }
}

function Get-AgentServices($Plan) {
    foreach ($name in $Plan.services) {
        $state = Get-ServiceState $name
        if (-not $state) { continue }
        $status = switch -Wildcard ($state.Status) { 'Stop*' { 'Stopped' } 'Pause*' { 'Paused' } default { 'Running' } }
        $account = Get-ServiceValue $name 'ObjectName'
        if ($account -in '', '.\LocalSystem', 'NT AUTHORITY\SYSTEM') { $account = 'LocalSystem' }
        @{ name = $name; status = $status; mode = $state.StartMode; account = $account }
    }
}

function Get-AgentProcesses([string]$Location) {
    if (-not $Location) { return }
    foreach ($process in [Diagnostics.Process]::GetProcesses()) {
        # Those of the system do not say where they are from.
        $path = try { $process.get_MainModule().FileName } catch { '' }
        if ("$path\".StartsWith("$Location\", 'OrdinalIgnoreCase')) { "$($process.ProcessName) (PID $($process.Id))" }
    }
}

function Stop-Agent($Plan, [string]$Location, [double]$Timeout) {
    # Nothing is killed: a process that holds a file would make the install fail half way.
    try { foreach ($service in Get-AgentServices $Plan) { Stop-ServiceNow $service.name ([Math]::Max($Timeout, 30)) } }
    catch { throw (New-Failure 'busy' $_.Exception.Message) }
    if (-not (Wait-Until { -not (Get-AgentProcesses $Location) } $Timeout)) {
        throw (New-Failure 'busy' "still running from $Location after $Timeout s: $((Get-AgentProcesses $Location) -join ', ')")
    }
}
