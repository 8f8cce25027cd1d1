# Writing into a file that a new one cannot stand in for. Until that is done, `edits\HASH` in the
# state folder has {"version": 1, "edit": {"path", "old", "new"}}, with the contents in base64.

function Get-EditRecordName([string]$Path) {
    'edits\' + (ConvertTo-Hex (New-Sha256).ComputeHash([Text.Encoding]::UTF8.GetBytes($Path.ToLowerInvariant())))
}

function Write-Over([IO.FileStream]$Stream, [byte[]]$Bytes) {
    $Stream.Position = 0
    $Stream.Write($Bytes, 0, $Bytes.Length)
    $Stream.SetLength($Bytes.Length)
    $Stream.Flush($true)
}

function Invoke-WithWritable([string]$Path, [scriptblock]$Use, $Data) {
    $file = [IO.FileInfo]::new($Path)
    $isReadOnly = $file.IsReadOnly
    if ($isReadOnly) { $file.IsReadOnly = $false }
    try {
        # Unbuffered, so that a write which fails is not tried again when the file is closed.
        $stream = [IO.FileStream]::new($Path, 'Open', 'Write', 'ReadWrite, Delete', 1)
        try { & $Use $stream $Data } finally { $stream.Dispose() }
    } finally { if ($isReadOnly) { $file.IsReadOnly = $true } }
}

function Set-FileInPlace([string]$Path, [byte[]]$Old, [byte[]]$New) {
    Invoke-WithWritable $Path -Data @{ Path = $Path; Old = $Old; New = $New } -Use {
        param($stream, $edit)
        $name = Get-EditRecordName $edit.Path
        [void][IO.Directory]::CreateDirectory([IO.Path]::Combine($Orch.StateFolder, 'edits'))
        Write-StateRecord $name 'edit' @{ path = $edit.Path; old = [Convert]::ToBase64String($edit.Old); new = [Convert]::ToBase64String($edit.New) }
        try { Write-Over $stream $edit.New }
        catch {
            $Orch.HalfWritten[$edit.Path] = Format-Problem $_
            Write-Over $stream $edit.Old
            $Orch.HalfWritten.Remove($edit.Path)
            throw
        } finally { if (-not $Orch.HalfWritten.ContainsKey($edit.Path)) { Write-StateRecord $name 'edit' @{} } }
    }
}

function Test-HalfWritten([byte[]]$Found, [byte[]]$Old, [byte[]]$New) {
    # Whether it is a beginning of $New, and then the rest of $Old.
    $at = 0
    while ($at -lt $Found.Length -and $at -lt $New.Length -and $Found[$at] -eq $New[$at]) { $at++ }
    if ($Found.Length -ne [Math]::Max($at, $Old.Length)) { return $false }
    for (; $at -lt $Found.Length; $at++) { if ($Found[$at] -ne $Old[$at]) { return $false } }
    $true
}

function Complete-Edits([bool]$Noop) {
    # Before any step, since half a file misleads whatever reads it.
    $folder = [IO.Path]::Combine($Orch.StateFolder, 'edits')
    if (-not [IO.Directory]::Exists($folder)) { return }
    foreach ($record in [IO.Directory]::GetFiles($folder) -match '\\[0-9a-f]{64}\z') {
        $name = 'edits\' + [IO.Path]::GetFileName($record)
        $edit = Read-StateRecord $name 'edit' ([Collections.IDictionary]) 'It holds an edit that was cut short: check that file by hand, then remove it.'
        $path, $old, $new = $edit.path, [Convert]::FromBase64String($edit.old), [Convert]::FromBase64String($edit.new)
        try {
            $found = Read-File $path
            if ($null -eq $found -or (Test-SameBytes $found $old) -or (Test-SameBytes $found $new)) { $news = $null }
            elseif (-not (Test-HalfWritten $found $old $new)) { $news = 'it has been changed since, and is left as it is' }
            elseif ($Noop) { $news = 'a real run finishes it first' }
            else {
                Invoke-WithWritable $path { param($stream, $bytes) Write-Over $stream $bytes } $new
                $news = 'it is finished now'
            }
            if (-not $Noop) { Write-StateRecord $name 'edit' @{} }
        } catch { $news = $Orch.HalfWritten[$path] = "it cannot be finished: $(Format-Problem $_)" }
        if ($news) { Send-Warning "an edit of $path was cut short; $news" }
    }
}
