# Old content that a report shows only under --show-sensitive: that of a file which ordinary users
# may not read, and of any place that has held a secret. `secret-files.json` lists those by path.

function Get-SecretPlaces {
    if ($null -eq $Orch.SecretPlaces) {
        $advice = 'It lists the files whose old content is kept out of reports: repair or remove it.'
        $paths = Read-StateRecord 'secret-files.json' 'paths' ([array]) $advice
        $Orch.SecretPlaces = [Collections.Generic.HashSet[string]]::new([StringComparer]::OrdinalIgnoreCase)
        foreach ($path in $paths) { [void]$Orch.SecretPlaces.Add($path) }
    }
    , $Orch.SecretPlaces
}

function Test-SecretPlace([string]$Place) {
    # $Place is a file's real path, or a registry value's.
    (Get-SecretPlaces).Contains($Place)
}

function Register-SecretPlace([string]$Place) {
    $places = Get-SecretPlaces
    if (-not $places.Add($Place)) { return }
    try { Write-StateRecord 'secret-files.json' 'paths' $places }
    catch {
        [void]$places.Remove($Place)
        throw "cannot record that $Place holds a secret: $(Format-Problem $_)"
    }
}

function Test-PrivateFile([string]$Path) {
    $real = Resolve-Link $Path
    if (-not [IO.File]::Exists($real)) { $real = Get-DisplacedPath $real }
    if (-not [IO.File]::Exists($real)) { return $false }
    if (Test-SecretPlace (Resolve-Link $Path)) { return $true }
    try { -not (Test-OrdinaryUsersRead (Read-Security $real)) } catch { $true }
}

function Hide-OldLines([string]$Diff) {
    # Leaves the lines that are new. One that only gains or loses its line end is not.
    $lines = $Diff.Split([char]10)
    if ($lines.Length -lt 3) { return $Diff }
    $body = $lines[2..($lines.Length - 1)]
    $old = [Collections.Generic.HashSet[string]]::new()
    foreach ($line in $body -match '\A-') { [void]$old.Add($line.Substring(1).TrimEnd([char]13)) }
    $new = @($body -match '\A(@@|\+)' | Where-Object { $_[0] -eq '@' -or -not $old.Contains($_.Substring(1).TrimEnd([char]13)) })
    (@($lines[0, 1]) + $new + '(old content is hidden; --show-sensitive shows it)' -join "`n") + "`n"
}
