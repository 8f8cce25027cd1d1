# The one writer of files: every type reads, edits and replaces them here.

function Open-Shared([string]$Path) {
    # Programs on Windows keep their files open, and would be in the way of a stricter reader.
    [IO.FileStream]::new($Path, 'Open', 'Read', 'ReadWrite, Delete')
}

function Resolve-Link([string]$Path) {
    # The full path of what a file's symbolic link leads to.
    foreach ($depth in 1..40) {
        $file = [IO.FileInfo]::new($Path)
        $isLink = $file.Exists -and ($file.Attributes -band [IO.FileAttributes]::ReparsePoint)
        $target = if ($isLink) { @((Get-Item -LiteralPath $file.FullName -Force).Target)[0] }
        if (-not $target) { return $file.FullName }
        $Path = [IO.Path]::Combine($file.DirectoryName, $target)
    }
    throw "$Path is a loop of symbolic links"
}

function Get-StagedPath([string]$Path) {
    # Always the same name, so that the next write clears what a killed runner left.
    [IO.Path]::Combine([IO.Path]::GetDirectoryName($Path), ".orch-new.$([IO.Path]::GetFileName($Path))")
}

function Test-CutSwap([string]$Path) {
    # Whether a runner was killed between moving the old file away and the new one in.
    -not [IO.File]::Exists($Path) -and [IO.File]::Exists((Get-DisplacedPath $Path)) -and [IO.File]::Exists((Get-StagedPath $Path))
}

function Undo-CutSwap([string]$Path) {
    if (Test-CutSwap $Path) { [IO.File]::Move((Get-DisplacedPath $Path), $Path) }
}

function Read-File([string]$Path) {
    # A file's bytes as they are now; $null if it is missing.
    if ([IO.Directory]::Exists($Path)) { throw "$Path is a directory, not a file" }
    if (Test-CutSwap $Path) { $Path = Get-DisplacedPath $Path }
    try { $stream = Open-Shared $Path }
    catch [IO.FileNotFoundException], [IO.DirectoryNotFoundException] { return $null }
    try {
        $buffer = [IO.MemoryStream]::new()
        $stream.CopyTo($buffer)
        , $buffer.ToArray()
    } finally { $stream.Dispose() }
}

function Test-SameBytes([byte[]]$One, [byte[]]$Other) {
    if ($null -eq $One -or $null -eq $Other) { return $null -eq $One -and $null -eq $Other }
    [string]::Equals([Convert]::ToBase64String($One), [Convert]::ToBase64String($Other))
}

function Set-FileWhole {
    # Stage, flush, approve and swap. The old file's ACL, attributes and streams are kept.
    # $Source is bytes, a content reference or a stream. `& $Approve $Staged` throws to refuse.
    # `& $Prepare $Staged` comes while the staged file is still empty.
    param([string]$Destination, $Source, [scriptblock]$Approve, [scriptblock]$Prepare)
    $file = [IO.FileInfo]::new($Destination)
    $staged = Get-StagedPath $file.FullName
    Undo-CutSwap $file.FullName
    [IO.File]::Delete($staged)
    try {
        $stream = [IO.FileStream]::new($staged, 'CreateNew', 'ReadWrite', 'None')
        try {
            if ($Prepare) { $null = & $Prepare $staged }
            if ($Source -is [Collections.IDictionary]) { Write-Content $Source $stream }
            elseif ($Source -is [IO.Stream]) { $Source.CopyTo($stream) }
            else { $stream.Write([byte[]]$Source, 0, $Source.Length) }
            $stream.Flush($true)
        } finally { $stream.Dispose() }
        if ($Approve) { $null = & $Approve $staged }
        $file.Refresh()
        if ($file.Exists) {
            $attributes = $file.Attributes
            if ($file.IsReadOnly) { $file.IsReadOnly = $false }
            try { Move-Over $staged $file.FullName }
            finally { [IO.File]::SetAttributes($file.FullName, $attributes) }
        } else { [IO.File]::Move($staged, $file.FullName) }
    } finally { [IO.File]::Delete($staged) }
}

function Write-File {
    # Replace a file, which the caller backs up. `& $Validate $Staged $Data` throws to refuse the content.
    # `& $Protect $Staged $Data` sets permissions before there is any content to read.
    param([string]$Path, $Source, [scriptblock]$Validate, $Data, [scriptblock]$Protect, [switch]$NoFollow)
    if (-not $Orch.Writable) { throw 'the provider tried to write while it may only read' }
    $real = if ($NoFollow) { $Path } else { Resolve-Link $Path }
    Set-FileWhole $real $Source -Prepare {
        param($staged)
        $isReplacing = [IO.File]::Exists($real) -and (Resolve-Link $real) -eq [IO.Path]::GetFullPath($real)
        if ($isReplacing) { Copy-Security $real $staged }
        if ($Protect) { & $Protect $staged $Data }
    } -Approve {
        param($staged)
        if ($Validate) { & $Validate $staged $Data }
    }
}

$LastEdits = @{}

function Write-Edited([string]$Path, [byte[]]$Old, [byte[]]$New) {
    # By a swap where that reaches every reader of the file and is allowed, and otherwise in place.
    if (-not $Orch.Writable) { throw 'the provider tried to write while it may only read' }
    $real = Resolve-Link $Path
    Undo-CutSwap $real
    $last, $LastEdits[$real] = $LastEdits[$real], [Convert]::ToBase64String($New)
    if ($null -eq $Old) { return Write-File $real $New }
    # What this run wrote itself needs no backup.
    if (-not [Convert]::ToBase64String($Old).Equals($last)) { Backup-File $real }
    if ((Get-Item -LiteralPath $real -Force).LinkType -ne 'HardLink') {
        try { return Write-File $real $New }
        catch {
            # The folder or the file's owner is out of this user's reach, or a program has the file open.
            $cause = $_.Exception.GetBaseException()
            if ($cause -isnot [UnauthorizedAccessException] -and ($cause.HResult -band 0xFFFF) -notin 32, 1175) { throw }
        }
    }
    Set-FileInPlace $real $Old $New
}

function Edit-File {
    # The change that `& $Transform $OldBytes $Data` makes to a file, if any. It gets $null for a
    # missing file, and outputs `, $bytes`, or nothing to leave the file alone.
    param([string]$Path, [scriptblock]$Transform, $Data, [string]$Attribute, $Before, $After, $Note)
    if ($Orch.HalfWritten.Count -and ($why = $Orch.HalfWritten[(Resolve-Link $Path)])) { throw "an edit of $Path was cut short; $why" }
    $old = Read-File $Path
    $new = & $Transform $old $Data
    if ($null -eq $new -or (Test-SameBytes $old $new)) { return }
    $edit = @{ Path = $Path; Transform = $Transform; Data = $Data; Old = $old; New = $new }
    $apply = {
        param($edit)
        $current = Read-File $edit.Path
        $wanted = & $edit.Transform $current $edit.Data
        if ($null -ne $wanted) { Write-Edited $edit.Path $current $wanted }
    }
    # No context: the lines around may be another resource's secret.
    $diff = { param($edit) Format-Diff $edit.Path $edit.Old $edit.New -Context 0 }
    New-Change $Attribute $apply $edit -Before $Before -After $After -Note $Note -Diff $diff -Path $Path
}
