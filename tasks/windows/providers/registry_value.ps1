# uses: registry_access
# uses: registry_way_in
# Data is compared in the form that the controller sends: text, unsigned numbers as text, bytes as
# 'ca fe', or a list of strings.

$Kinds = @{ string = 'String'; expand = 'ExpandString'; array = 'MultiString'; dword = 'DWord'; qword = 'QWord'; binary = 'Binary' }

function Get-Changes($Resource) {
    $params = $Resource.Params
    $Resource.Place = $params.path
    $found = Read-Value $params
    if ($params.ensure -eq 'absent') {
        if (-not $found) { return }
        Assert-ValueKeepsWayIn $params $params.name $null
        $remove = { param($params) Remove-RegistryValue $params $params.name }
        return New-Change 'ensure' $remove $params -Before 'present' -After 'absent'
    }
    # Not -ceq, which passes over characters that the culture thinks unimportant.
    if ($found -and $found.Type -eq $params.type -and [string]::Equals(($found.Data -join "`0"), ($params.data -join "`0"))) { return }
    Assert-ValueKeepsWayIn $params $params.name $params.data
    $write = { param($params) Write-Value $params }
    if (-not $found) { return New-Change 'ensure' $write $params -Before 'absent' -After 'present' }
    if ($found.Type -ne $params.type) { return New-Change 'type' $write $params -Before $found.Type -After $params.type }
    $change = New-Change 'data' $write $params -Before $found.Data -After $params.data
    $change.QuotesContent, $change.IsPrivate = $true, (Test-PrivateKey $params)
    $change
}

function Test-PrivateKey($Params) {
    $key = Open-RegistryKey $Params
    try {
        $security = [Security.AccessControl.RawSecurityDescriptor]::new($key.GetAccessControl().GetSecurityDescriptorBinaryForm(), 0)
        -not (Test-OrdinaryUsersRead $security -OrHandedDown)
    } catch { $true } finally { $key.Dispose() }
}

function Read-Value($Params) {
    $key = Open-RegistryKey $Params
    if ($null -eq $key) { return }
    try {
        try { $kind = [string]$key.GetValueKind($Params.name) }
        catch [IO.IOException] {
            $notFound = 2
            if (($_.Exception.GetBaseException().HResult -band 0xFFFF) -eq $notFound) { return }
            throw
        }
        $data = $key.GetValue($Params.name, $null, 'DoNotExpandEnvironmentNames')
    } finally { $key.Dispose() }
    if ($kind -eq 'Binary') { $data = [BitConverter]::ToString($data).Replace('-', ' ').ToLowerInvariant() }
    elseif ($data -is [int]) { $data = [string][BitConverter]::ToUInt32([BitConverter]::GetBytes($data), 0) }
    elseif ($data -is [long]) { $data = [string][BitConverter]::ToUInt64([BitConverter]::GetBytes($data), 0) }
    $type = 'another type'
    foreach ($name in $Kinds.Keys) { if ($Kinds[$name] -eq $kind) { $type = $name } }
    @{ Type = $type; Data = $data }
}

function Write-Value($Params) {
    switch ($Params.type) {
        'array' { $data = [string[]]$Params.data }
        'dword' { $data = [BitConverter]::ToInt32([BitConverter]::GetBytes([uint32]::Parse($Params.data)), 0) }
        'qword' { $data = [BitConverter]::ToInt64([BitConverter]::GetBytes([uint64]::Parse($Params.data)), 0) }
        'binary' { $data = [byte[]]@(foreach ($pair in $Params.data.Split(' ') -ne '') { [Convert]::ToByte($pair, 16) }) }
        default { $data = [string]$Params.data }
    }
    $key = Open-RegistryKey $Params -Create
    try { $key.SetValue($Params.name, $data, [Microsoft.Win32.RegistryValueKind]$Kinds[$Params.type]) }
    finally { $key.Dispose() }
}
