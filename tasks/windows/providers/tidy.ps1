# uses: file_found file_tree
# Removing files by name, age or size, by the rules of the Python runner's tidy.py.

function Test-Unwanted($Tree, $Found) {
    $params, $path = $Tree.Params, [IO.Path]::GetFullPath($Found.Path)
    if ($Found.Kind -eq 'absent' -or $Found.IsMountPoint -or $Tree.Spared.Contains($path) -or $Tree.TheirFolders.Contains($path)) { return $false }
    if ($Found.Kind -eq 'directory' -and -not $params['rmdirs']) { return $false }
    if ($params.Contains('matches') -and -not [regex]::IsMatch([IO.Path]::GetFileName($path), $params['matches'])) { return $false }
    $property = @{ atime = 'LastAccessTimeUtc'; mtime = 'LastWriteTimeUtc'; ctime = 'CreationTimeUtc' }[$params['type']]
    $age = [Math]::Max(0.0, ([DateTime]::UtcNow - [IO.FileInfo]::new($path).$property).TotalSeconds)
    if ($params.Contains('age') -and $age -ge $params['age']) { return $true }
    if ($params.Contains('size')) { return $Found.Size -ge $params['size'] }
    -not $params.Contains('age')
}

# Names what goes, contents first. True if nothing is left at the path.
function Add-Tidying($Tree, $Found, [int]$Depth) {
    if ([IO.Path]::GetFullPath($Found.Path) -eq $Tree.StateFolder) { return $false }
    $isEntered = $Found.Kind -eq 'directory' -and $Depth -lt $Tree.Limit -and -not ($Depth -and $Found.IsMountPoint)
    $isEmptied = $true
    if ($isEntered) {
        foreach ($name in Get-ChildNames $Found) {
            $null = Test-Taken $Tree $name $name
            $isEmptied = (Add-Tidying $Tree (Find-Child $Found $name) ($Depth + 1)) -and $isEmptied
        }
    }
    if (-not ($isEmptied -and (Test-Unwanted $Tree $Found))) { return $false }
    if (-not $isEntered) { try { Assert-NoMounts $Found } catch { return $false } }
    $remove = {
        param($data)
        Assert-Unchanged $data.Found
        if ($data.IsEntered -and [IO.Directory]::GetFileSystemEntries($data.Found.Path)) { return }
        Remove-Entry $data.Found.Path $data.Params
    }
    $data = @{ Found = $Found; IsEntered = $isEntered; Params = $Tree.Params }
    $change = New-Change 'ensure' $remove $data -Before $Found.Kind -After 'absent' -Path $Found.Path
    $change.IsIndependent = $true
    [void]$Tree.Changes.Add($change)
    $true
}

function Get-Changes($Resource) {
    $params = $Resource.Params
    $params['spared'] = @($params['spared']) + $Orch.StateFolder
    $tree = New-Tree $Resource
    $tree.StateFolder = [IO.Path]::GetFullPath($Orch.StateFolder)
    $tree.Limit = if ($params['recurse'] -is [bool] -and $params['recurse']) { $Deepest } else { [int]$params['recurse'] }
    $null = Add-Tidying $tree (Find-Entry $params['path']) 0
    $tree.Changes
}
