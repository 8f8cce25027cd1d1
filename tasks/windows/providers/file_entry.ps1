# Bringing one path to its state: its kind, its content and its permissions.

function Test-Secret($Resource) { return $Resource.Sensitive.Length -or $Resource.Params['show_diff'] -eq $false }

function Get-Checksum([string]$Path, [string]$Algorithm) {
    $hash = New-Object "Security.Cryptography.${Algorithm}CryptoServiceProvider"
    $stream = Open-Shared $Path
    try { return ConvertTo-Hex $hash.ComputeHash($stream) } finally { $stream.Dispose() }
}

# Whether that is known without the source, which may be far away or gone.
function Test-KeepsContent($Params, $Found) {
    if ($Found.Kind -ne 'file') { return $false }
    if (-not $Params['replace']) { return $true }
    return $Params.Contains('checksum_value') -and (Get-Checksum $Found.Path $Params['checksum']) -eq $Params['checksum_value']
}

function Assert-Folder($Resource, $Found) {
    $folder = [IO.Path]::GetDirectoryName($Found.Path)
    if ($Found.Kind -ne 'absent' -or [IO.Directory]::Exists($folder)) { return }
    if (-not $folder) { $folder = $Found.Path }
    if (-not ($Resource.Noop -and $Orch.Previewed.Count)) { throw (New-Unusable "the directory $folder does not exist") }
    if (-not $Orch["previewed folder $folder"]) { Write-ResourceLog $Resource "the directory $folder does not exist yet" }
}

# Nothing if the resource sets none. An account that a preview has yet to make is left out.
function Get-WantedPermissions($Resource) {
    if (-not (Test-HasPermissions $Resource.Params)) { return }
    if ($Resource.Permissions) { return $Resource.Permissions }
    $wanted = @{ Mode = $Resource.Params['mode'] }
    foreach ($part in 'owner', 'group') {
        $names = $Resource.Params[$part]
        $wanted[$part] = @(foreach ($name in $names) { Resolve-Account $name | Where-Object { $_ } })
        if (-not $names -or $wanted[$part]) { continue }
        $missing = "the account '$($names[0])' does not exist"
        if (-not ($Resource.Noop -and $Orch.Previewed.Count)) { throw (New-Unusable $missing) }
        Write-ResourceLog $Resource "$missing yet"
    }
    $Resource.Permissions = $wanted
    return $wanted
}

# The kind of thing that will be at the path.
function Get-Outcome($Params, $Found, [string]$Ensure) {
    if ($Found.Kind -eq 'absent') {
        if ($Ensure -eq 'present') { return 'file' }
        if ($Ensure) { return $Ensure }
    }
    if ($Ensure -in '', 'present' -or -not $Params['replace']) { return $Found.Kind }
    return $Ensure
}

function Assert-Valid([string]$Staged, $Resource) {
    $params = $Resource.Params
    if ($params.Contains('checksum_value')) {
        $checksum = Get-Checksum $Staged $params['checksum']
        $actual = if (-not (Test-Secret $Resource)) { ": its $($params['checksum']) is $checksum" }
        if ($checksum -ne $params['checksum_value']) { throw "the new content does not have the ``checksum_value``$actual" }
    }
    if (-not $params.Contains('validate_cmd')) { return }
    $token = if ($params.Contains('validate_replacement')) { [regex]::Escape($params['validate_replacement']) } else { '%' }
    # Through a variable, since cmd.exe would expand a % in the path itself.
    $command = [regex]::Replace($params['validate_cmd'], "`"$token`"|$token", '"%ORCH_STAGED%"')
    $done = Invoke-Program "$env:SystemRoot\System32\cmd.exe" "/d /v:off /s /c `"$command`"" @{ ORCH_STAGED = $Staged } -Timeout 300
    if ($done.TimedOut) { throw 'validate_cmd did not finish in 300 s' }
    if ($done.Code -eq 0) { return }
    # A validator quotes the lines that it dislikes.
    $said = if (Test-Secret $Resource) { '[output redacted]' } else { $done.Output.Trim() }
    if ($said) { $said = ': ' + $said.Substring([Math]::Max(0, $said.Length - 4000)) }
    throw "validate_cmd refused the new content (exit $($done.Code))$said"
}

function Clear-Entry($Job) {
    Assert-Unchanged $Job.Found
    if ($Job.Found.Kind -eq 'directory' -and [IO.Directory]::Exists($Job.Found.Path)) { Assert-NoMounts $Job.Found }
    Copy-Beside $Job.Found.Path $Job.Resource.Params
    if (-not $Job.IsPurged) { Move-Beside $Job.Found.Path $Job.Resource.Params }
    Remove-Entry $Job.Found.Path $Job.Resource.Params
}

function Write-Entry($Job) {
    $found = $Job.Found
    Assert-Unchanged $found
    $protect = { param($staged, $job) if ($job.Permissions) { Set-Permissions $staged $job.Permissions $job.Found.Path } }
    $approve = {
        param($staged, $job)
        Assert-Valid $staged $job.Resource
        if ($job.Found.Kind -ne 'file') { return Clear-Entry $job }
        Copy-Beside $job.Found.Path $job.Resource.Params
        Backup-Entry $job.Found.Path $job.Resource.Params
        # The new content takes over the old file's access list.
        if ($job.Permissions) { Set-Permissions $job.Found.Path $job.Permissions }
    }
    $content = Open-Source $Job.Source
    try {
        Write-File $found.Path $content $approve $Job -Protect $protect -NoFollow
    } finally { if ($content -is [IO.Stream]) { $content.Dispose() } }
    if ($Job.Permissions) { Set-Permissions $found.Path $Job.Permissions }
}

function New-Folder($Job) {
    Clear-Entry $Job
    [void][IO.Directory]::CreateDirectory($Job.Found.Path)
    if ($Job.Permissions) { Set-Permissions $Job.Found.Path $Job.Permissions }
}

function Format-EntryDiff($Job) {
    $found, $size = $Job.Found, $Job.Source.Size
    if ($null -eq $size) { return "(the server does not say how large it is)`n" }
    if ($size -gt $LargestHeld -or $found.Size -gt $LargestHeld) { return "(too large to compare)`n" }
    $old = $null
    if ($found.Kind -eq 'file') { $old = Read-File $found.Path }
    return Format-Diff $found.Path $old (Read-Source $Job.Source)
}

function New-Removal($Resource, $Found, [switch]$IsPurged) {
    New-Change 'ensure' ${function:Clear-Entry} @{ Resource = $Resource; Found = $Found; IsPurged = $IsPurged } $Found.Kind 'absent' -Path $Found.Path
}

function New-ContentChange($Job) {
    $change = New-Change 'content' ${function:Write-Entry} $Job -Diff ${function:Format-EntryDiff} -Path $Job.Found.Path
    $change.QuotesContent = $true
    # The hash of a short secret gives it away.
    $after = if (-not (Test-Secret $Job.Resource)) { Get-SourceDigest $Job.Source }
    if ($after) {
        $change.Before = '{sha256}' + (Get-FileDigest $Job.Found.Path).Substring(0, 12)
        $change.After = '{sha256}' + $after.Substring(0, 12)
    } else { $change.Note = 'replaced' }
    $change
}

function Get-EntryChanges($Resource, $Found, [string]$Ensure, $Source) {
    $params, $path = $Resource.Params, $Found.Path
    $kind = Get-Outcome $params $Found $Ensure
    if ($Found.Kind -eq 'directory' -and $kind -ne 'directory' -and -not $params['force']) {
        $message = "$path is a directory, and only ``force => true`` removes one"
        if ($kind -ne 'absent') { throw $message }
        return Write-ResourceLog $Resource $message 'warning'
    }
    if ($Found.Kind -eq 'directory' -and $kind -ne 'directory') { Assert-NoMounts $Found }
    # As in Puppet, a junction will do for a directory. What is behind it is reached only when asked.
    if ($Found.IsJunction -and $kind -eq 'directory' -and -not $params['force']) {
        if (-not $params['recurse'] -and -not (Test-HasPermissions $params)) { return }
        throw "$path is a junction: set ``links => follow`` to manage what it leads to, or ``force => true`` to replace it"
    }
    if ($kind -eq 'absent') {
        if ($Found.Kind -ne 'absent') { New-Removal $Resource $Found }
        return
    }
    if ($Source -and $Source.Kind -ne $kind) {
        if ($Ensure -eq 'present') { Write-ResourceLog $Resource "$path is a $kind, so its content is not managed" 'warning' }
        $Source = $null
    }
    $job = @{ Resource = $Resource; Found = $Found; Source = $Source; Permissions = Get-WantedPermissions $Resource }
    if ($kind -ne $Found.Kind) {
        if ($kind -eq 'directory') { return New-Change 'ensure' ${function:New-Folder} $job $Found.Kind $kind -Path $path }
        if (-not $Source) { $job.Source = New-HeldSource ([byte[]]::new(0)) }
        return New-Change 'ensure' ${function:Write-Entry} $job $Found.Kind $kind -Diff ${function:Format-EntryDiff} -Path $path
    }
    # A file that had the `checksum_value` would not have been given a source.
    if ($Source -and $kind -eq 'file' -and $params['replace'] -and
        ($params.Contains('checksum_value') -or -not (Test-SourceMatches $Source $Found $params))) {
        New-ContentChange $job
    }
    if (-not $job.Permissions) { return }
    if ($kind -eq 'link') { return Write-ResourceLog $Resource "$path is a link, so its permissions are not managed" 'warning' }
    # Making any one of them makes them all.
    $apply = { param($job) Assert-Unchanged $job.Found; Set-Permissions $job.Found.Path $job.Permissions }
    foreach ($difference in (Compare-Permissions $path $job.Permissions).Differences) {
        New-Change $difference.Attribute $apply $job $difference.Before $difference.After $difference.Note -Path $path
    }
}
