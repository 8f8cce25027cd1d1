# Facts with Facter's names, from the registry and .NET: CIM is slow, and is often broken.

function Read-MachineKey([string]$Path) {
    $values = @{}
    $key = [Microsoft.Win32.RegistryKey]::OpenBaseKey('LocalMachine', 'Registry64').OpenSubKey($Path)
    if ($key) {
        foreach ($name in $key.GetValueNames()) { $values[$name] = $key.GetValue($name) }
        $key.Dispose()
    }
    $values
}

function Get-SystemFacts {
    $windows = Read-MachineKey 'SOFTWARE\Microsoft\Windows NT\CurrentVersion'
    $build = [int]$windows.CurrentBuildNumber
    $major = $windows.CurrentVersion
    if ($windows.CurrentMajorVersionNumber) { $major = "$($windows.CurrentMajorVersionNumber).$($windows.CurrentMinorVersionNumber)" }
    $isServer = (Read-MachineKey 'SYSTEM\CurrentControlSet\Control\ProductOptions').ProductType -ne 'WinNT'
    $releases = if ($isServer) {
        (26100, '2025'), (20348, '2022'), (17623, '2019'), (10240, '2016'), (9600, '2012 R2'), (9200, '2012'), (0, '2008 R2')
    } else { (22000, '11'), (10240, '10'), (9600, '8.1'), (9200, '8'), (0, '7') }
    $release = @($releases | Where-Object { $build -ge $_[0] })[0][1]
    $machine = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
    $architecture, $hardware = @{ AMD64 = 'x64', 'x86_64'; ARM64 = 'arm64', 'arm64'; x86 = 'x86', 'i686' }[$machine]
    @{
        kernel = 'windows'; kernelmajversion = $major
        kernelrelease = "$major.$build"; kernelversion = "$major.$build"
        os = @{
            name = 'windows'; family = 'windows'; architecture = $architecture; hardware = $hardware
            release = @{ full = $release; major = $release }
            windows = @{
                product_name = $windows.ProductName; edition_id = $windows.EditionID
                installation_type = $windows.InstallationType; display_version = $windows.DisplayVersion
                release_id = $(if ($windows.DisplayVersion) { $windows.DisplayVersion } else { $windows.ReleaseId })
                system32 = "$env:SystemRoot\system32"
            }
        }
        processors = @{
            count = [Environment]::ProcessorCount; isa = $architecture
            models = @((Read-MachineKey 'HARDWARE\DESCRIPTION\System\CentralProcessor\0').ProcessorNameString)
        }
    }
}

function Get-SessionFacts {
    $seconds = [long][Math]::Floor([Diagnostics.Stopwatch]::GetTimestamp() / [Diagnostics.Stopwatch]::Frequency)
    $uptime = [TimeSpan]::FromTicks($seconds * [TimeSpan]::TicksPerSecond)
    $spoken = if ($uptime.Days) { "$($uptime.Days) day$(if ($uptime.Days -gt 1) { 's' })" } else { '{0}:{1:00} hours' -f $uptime.Hours, $uptime.Minutes }
    $zone = [TimeZoneInfo]::Local
    @{
        identity = @{ user = [Security.Principal.WindowsIdentity]::GetCurrent().Name; privileged = Test-Elevated }
        system_uptime = @{ seconds = $seconds; hours = $uptime.Days * 24 + $uptime.Hours; days = $uptime.Days; uptime = $spoken }
        timezone = $(if ($zone.IsDaylightSavingTime([DateTime]::Now)) { $zone.DaylightName } else { $zone.StandardName })
        path = $env:PATH; package_provider = 'windows'; service_provider = 'windows'
        fips_enabled = [bool](Read-MachineKey 'SYSTEM\CurrentControlSet\Control\Lsa\FipsAlgorithmPolicy').Enabled
    }
}

function Get-HardwareFacts {
    $bios = Read-MachineKey 'HARDWARE\DESCRIPTION\System\BIOS'
    $virtual = switch -regex ("$($bios.SystemManufacturer) $($bios.SystemProductName)") {
        'VMware' { 'vmware'; break }
        'VirtualBox' { 'virtualbox'; break }
        'Microsoft.*Virtual Machine' { 'hyperv'; break }
        'Xen' { 'xen'; break }
        'Google' { 'gce'; break }
        'KVM|QEMU|Amazon EC2|OpenStack' { 'kvm'; break }
        default { 'physical' }
    }
    @{
        dmi = @{ manufacturer = $bios.SystemManufacturer; product = @{ name = $bios.SystemProductName } }
        virtual = $virtual; is_virtual = $virtual -ne 'physical'
    }
}

function Get-MemoryFacts {
    Add-Type -AssemblyName Microsoft.VisualBasic
    $computer = New-Object Microsoft.VisualBasic.Devices.ComputerInfo
    $total, $available = $computer.TotalPhysicalMemory, $computer.AvailablePhysicalMemory
    $system = @{ capacity = (100 * ($total - $available) / $total).ToString('F2', $Invariant) + '%' }
    foreach ($size in @{ total = $total; available = $available; used = $total - $available }.GetEnumerator()) {
        $unit, $name = if ($size.Value -ge 1GB) { 1GB, 'GiB' } else { 1MB, 'MiB' }
        $system["$($size.Key)_bytes"] = $size.Value
        $system[$size.Key] = ($size.Value / $unit).ToString('F2', $Invariant) + " $name"
    }
    @{ memory = @{ system = $system } }
}

function Get-Binding([Net.IPAddress]$Address, [int]$PrefixLength) {
    $bytes = $Address.GetAddressBytes()
    $mask, $network = [byte[]]::new($bytes.Length), [byte[]]::new($bytes.Length)
    for ($at = 0; $at -lt $bytes.Length; $at++) {
        $mask[$at] = (0xFF00 -shr [Math]::Max(0, [Math]::Min(8, $PrefixLength - 8 * $at))) -band 0xFF
        $network[$at] = $bytes[$at] -band $mask[$at]
    }
    @{ address = "$([Net.IPAddress]::new($bytes))"; netmask = "$([Net.IPAddress]::new($mask))"; network = "$([Net.IPAddress]::new($network))" }
}

function Get-NetworkFacts {
    $hostname = [Net.Dns]::GetHostName()
    $domain = (Read-MachineKey 'SYSTEM\CurrentControlSet\Services\Tcpip\Parameters').Domain
    $interfaces, $primary, $routed = @{}, $null, $null
    foreach ($adapter in [Net.NetworkInformation.NetworkInterface]::GetAllNetworkInterfaces()) {
        if ($adapter.OperationalStatus -ne 'Up' -or $adapter.NetworkInterfaceType -in 'Loopback', 'Tunnel') { continue }
        $properties = $adapter.GetIPProperties()
        $interface = $interfaces[$adapter.Name] = @{ mac = "$($adapter.GetPhysicalAddress())" -replace '(..)(?!$)', '$1:' }
        foreach ($unicast in $properties.UnicastAddresses) {
            $six = if ($unicast.Address.AddressFamily -eq 'InterNetworkV6') { '6' }
            $binding = Get-Binding $unicast.Address $unicast.PrefixLength
            $interface["bindings$six"] += , $binding
            if (-not $interface["ip$six"]) {
                $interface["ip$six"], $interface["netmask$six"], $interface["network$six"] = $binding.address, $binding.netmask, $binding.network
            }
        }
        if ($interface.ip -and (-not $primary -or (-not $routed -and $properties.GatewayAddresses.Count))) {
            $primary, $routed = $adapter.Name, $properties.GatewayAddresses.Count
        }
        if (-not $domain) { $domain = $properties.DnsSuffix }
    }
    $networking = @{ hostname = $hostname; fqdn = "$hostname.$domain".TrimEnd('.'); interfaces = $interfaces }
    if ($domain) { $networking.domain = $domain }
    if ($primary) {
        $networking.primary = $primary
        foreach ($name in $interfaces[$primary].Keys -notlike 'bindings*') { $networking[$name] = $interfaces[$primary][$name] }
    }
    @{ networking = $networking }
}

function Get-Facts {
    $facts = @{}
    foreach ($group in 'System', 'Session', 'Hardware', 'Memory', 'Network') {
        # One failing probe costs only its own facts.
        try { $facts += & "Get-${group}Facts" } catch { Write-Debug "No $group facts: $_" }
    }
    $facts
}
