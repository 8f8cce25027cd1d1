param(
    [Parameter(Mandatory)] [ValidateSet('install', 'status', 'uninstall', 'upgrade')] [string] $action,
    [Parameter(Mandatory)] [string] $name, [string] $version, [string] $manager_options, [string] $provider
)

if ($provider -and $provider -ne 'chocolatey') { throw "The provider $provider is not for Windows." }
$choco = Get-Command choco -ErrorAction Ignore | Select-Object -First 1
if (-not $choco) { throw 'The package task needs Chocolatey on Windows, and choco is not on the PATH.' }

function Get-InstalledVersion {
    # Before version 2, `list` searched the sources.
    $local = @(if ("$(& $choco --version)" -match '^[01]\.') { '--local-only' })
    foreach ($line in & $choco list $name --exact --limit-output @local) {
        $package, $number = $line.Split('|')
        if ($package -eq $name) { return $number }
    }
}

$before = Get-InstalledVersion
if ($action -eq 'upgrade' -and -not $before) { throw "$name is not installed." }
$needed = switch ($action) {
    'install' { -not $before -or ($version -and $version -ne $before) }
    'uninstall' { [bool] $before }
    'upgrade' { $true }
}
if ($needed) {
    $verb = if ($action -eq 'install' -and $before) { 'upgrade' } else { $action }
    $words = @($verb, $name, '--yes', '--no-progress') + @(-split $manager_options)
    if ($version -and $action -ne 'uninstall') { $words += '--version', $version, '--allow-downgrade' }
    $said = & $choco @words | Out-String
    # The other two ask for a restart.
    if ($LASTEXITCODE -notin 0, 1641, 3010) { throw $said }
}
$now = if ($needed) { Get-InstalledVersion } else { $before }
$result = [ordered] @{ status = 'uninstalled' }
if ($now) { $result.status = 'installed'; $result.version = $now }
if ($action -eq 'upgrade') { $result.old_version = $before }
ConvertTo-Json $result -Compress
exit 0
