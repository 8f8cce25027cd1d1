# Putting a staged file in another's place. This file needs nothing of the runner.

function Get-DisplacedPath([string]$Path) {
    [IO.Path]::Combine([IO.Path]::GetDirectoryName($Path), ".orch-old.$([IO.Path]::GetFileName($Path))")
}

function Move-Over([string]$Staged, [string]$Path, [switch]$KeepOld) {
    # ReplaceFile keeps the old file's ACL and streams, but takes several steps. Unless it is given
    # a name for the old file, one of its failures leaves no file at all.
    if (-not [IO.File]::Exists($Path)) { return [IO.File]::Move($Staged, $Path) }
    $old = Get-DisplacedPath $Path
    $sharingViolation, $cannotRemoveOld, $cannotMoveNew = 32, 1175, 1176
    for ($attempt = 1; ; $attempt++) {
        try { [IO.File]::Replace($Staged, $Path, $old); break }
        catch {
            if (-not [IO.File]::Exists($Path) -and [IO.File]::Exists($old)) { [IO.File]::Move($old, $Path) }
            # A virus scanner opens each new file for a moment.
            $code = $_.Exception.GetBaseException().HResult -band 0xFFFF
            if ($attempt -ge 5 -or $code -notin $sharingViolation, $cannotRemoveOld, $cannotMoveNew) { throw }
        }
        [Threading.Thread]::Sleep(200)
    }
    if (-not $KeepOld) { Remove-Displaced $Path }
}

function Remove-Displaced([string]$Path) {
    # A program that is still running cannot be deleted. The next swap overwrites it.
    try { [IO.File]::Delete((Get-DisplacedPath $Path)) } catch { Write-Debug "The old $Path stays." }
}
