# Undoes make_folder.ps1. Remove-Item would follow junctions on 5.1.
$ErrorActionPreference = 'Stop'

function Remove-Tree([IO.FileSystemInfo] $Item) {
    if (-not $Item.Attributes.HasFlag([IO.FileAttributes]::ReparsePoint)) {
        if ($Item -is [IO.DirectoryInfo]) {
            foreach ($child in $Item.GetFileSystemInfos()) { Remove-Tree $child }
        }
        if ($Item.Attributes.HasFlag([IO.FileAttributes]::ReadOnly)) { $Item.Attributes = 'Normal' }
    }
    $Item.Delete()
}

$parent = if ($env:ORCH_PARENT) { $env:ORCH_PARENT } else { [IO.Path]::GetTempPath() }
$path = [IO.Path]::Combine($parent, $env:ORCH_NAME)
# A virus scanner or an installer can hold a file for a moment longer.
for ($attempt = 1; [IO.Directory]::Exists($path); $attempt++) {
    try {
        Remove-Tree ([IO.DirectoryInfo]::new($path))
    } catch {
        if ($attempt -ge 10) { throw $_.Exception.GetBaseException().Message }
        [Threading.Thread]::Sleep(500)
    }
}
