# uses: registry_access
# uses: registry_way_in

function Get-Changes($Resource) {
    $params = $Resource.Params
    $key = Open-RegistryKey $params
    if ($null -eq $key) {
        if ($params['ensure'] -ne 'present') { return }
        $create = { param($params) (Open-RegistryKey $params -Create).Dispose() }
        return New-Change 'ensure' $create $params -Before 'absent' -After 'present'
    }
    try { $names = $key.GetValueNames() } finally { $key.Dispose() }
    if ($params.ensure -eq 'absent') {
        foreach ($name in $names) { Assert-ValueKeepsWayIn $params $name $null }
        return New-Change 'ensure' { param($params) Remove-Key $params } $params -Before 'present' -After 'absent'
    }
    if (-not $params.purge_values) { return }
    $kept = [Collections.Generic.HashSet[string]]::new([string[]]$params.kept, [StringComparer]::OrdinalIgnoreCase)
    foreach ($name in $names) {
        if ($kept.Contains($name)) { continue }
        Assert-ValueKeepsWayIn $params $name $null
        $note = if ($name) { "removed '$name'" } else { 'removed the default value' }
        $remove = { param($value) Remove-RegistryValue $value.Params $value.Name }
        New-Change 'purge_values' $remove @{ Params = $params; Name = $name } -Note $note
    }
}

function Remove-Key($Params) {
    $key = Open-RegistryKey $Params
    try { $subkeys = $key.GetSubKeyNames() } finally { $key.Dispose() }
    if ($subkeys.Length) {
        throw "the key has subkeys, such as '$($subkeys[0])': declare them absent too"
    }
    $root = Open-RegistryKey $Params -Path ''
    try { $root.DeleteSubKey($Params.key, $false) } finally { $root.Dispose() }
}
