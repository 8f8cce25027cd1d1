# Backups and diffs of the files that Ruby providers write, as in the Python runner's writes.py.

$LargestDiffed = 1MB
$OldContentHidden = "(old content is hidden; --show-sensitive shows it)`n"

function Save-BeforeWriting($Writing) {
    # Keeps what a file holds. Outputs the reason if it must not be written.
    $ruby = $Orch.Ruby
    try {
        $path = Resolve-Link $Writing.path
        # What this run wrote itself needs no backup: the file's earlier content has one.
        $isOwn = $ruby.Written[$path] -and [IO.File]::Exists($path) -and $ruby.Written[$path] -eq (Get-FileDigest $path)
        if ($Writing.backup -and -not $isOwn) { $null = Backup-File $path $false }
        $ruby.Writing[$Writing.path] = Get-OldFile $path
    } catch { Format-Problem $_ }
}

function Complete-Writing($Resource, $SecretFiles) {
    # Outputs the diffs of the change that has just ended.
    $ruby = $Orch.Ruby
    $written, $ruby.Writing = $ruby.Writing, (New-Map)
    -join @(foreach ($pair in $written.GetEnumerator()) {
            $old, $isSecret = $pair.Value, ($Resource.Sensitive.Length -or $SecretFiles -contains $pair.Key)
            if ([IO.File]::Exists($old.Path)) {
                $ruby.Written[$old.Path] = try { Get-FileDigest $old.Path } catch { $null }
                if ($isSecret) { Register-SecretPlace $old.Path }
            }
            Format-WrittenDiff $Resource $old (Get-OldFile $old.Path) $isSecret
        })
}

function Get-OldFile([string]$Path) {
    $found, $file = @{ Path = $Path; Content = $null }, [IO.FileInfo]::new($Path)
    if ($Orch.ShowDiff -and $file.Exists) {
        $found.IsPrivate, $found.IsLarge = (Test-PrivateFile $Path), ($file.Length -gt $LargestDiffed)
        if (-not $found.IsLarge) { try { $found.Content = Read-File $Path } catch { $found.IsPrivate = $true } }
    }
    $found
}

function Format-WrittenDiff($Resource, $Old, $New, [bool]$IsSecret) {
    if (-not $Orch.ShowDiff) { return }
    if ($Old.IsLarge -or $New.IsLarge) { return "(too large to compare)`n" }
    if (Test-SameBytes $Old.Content $New.Content) { return }
    if (-not $Orch.ShowSensitive) {
        if ($IsSecret) { return "[diff redacted]`n" }
        # The new lines may have been built from the old ones.
        if ($Old.IsPrivate -or $New.IsPrivate) { return $OldContentHidden }
    }
    # No context: the lines around may be another resource's secret.
    Format-ChangeDiff $Resource @{ Path = $Old.Path; Diff = { param($text) $text }; Data = Format-Diff $Old.Path $Old.Content $New.Content 0 }
}
