# Fetching an installer and finding out what it is, before anything stops.

function Get-CheckedInstaller($Plan, $Source) {
    # Outputs its name, version and, for an MSI, product_code and upgrade_code.
    if ($Source.url) { Save-Download $Source.url $Source.path }
    Assert-Authentic $Source
    if ($Plan.installer -eq 'executable') {
        try { return @{ name = $Plan.name; version = Read-ProgramVersion $Source.path } }
        catch { throw (New-Failure 'bad-installer' "$($Source.label) is not a program that runs here and names its version") }
    }
    $found = @{}
    $properties = @{ name = 'ProductName'; version = 'ProductVersion'; product_code = 'ProductCode'; upgrade_code = 'UpgradeCode' }
    foreach ($field in $properties.Keys) { $found[$field] = Read-MsiProperty $Source.path $properties[$field] }
    if (-not $found.name -or -not $found.version) { throw (New-Failure 'bad-installer' "$($Source.label) is not an MSI, or is damaged") }
    $found
}

function Save-Download([uri]$Url, [string]$Path) {
    $name = Get-UrlName $Url
    $opened = Open-Url $Url
    if ($opened.Problem) { throw (New-Failure 'download' "cannot fetch ${name}: $($opened.Problem)") }
    $stream = [IO.File]::Create($Path)
    try { Copy-Response $opened.Response $stream $name }
    catch { throw (New-Failure 'download' $_.Exception.GetBaseException().Message) }
    finally { $stream.Dispose() }
}

function Assert-Authentic($Source) {
    if ($Source.sha256) {
        $stream = [IO.File]::OpenRead($Source.path)
        # The only SHA-256 of .NET Framework that a host in FIPS mode always allows.
        try { $digest = [Security.Cryptography.SHA256CryptoServiceProvider]::new().ComputeHash($stream) } finally { $stream.Dispose() }
        $actual = [BitConverter]::ToString($digest).Replace('-', '').ToLowerInvariant()
        if ($actual -ne $Source.sha256) {
            throw (New-Failure 'bad-installer' "the SHA-256 checksum of $($Source.label) is $actual, not $($Source.sha256)")
        }
    } elseif ($Source.signer) {
        $objection = try {
            $signature = Get-AuthenticodeSignature -LiteralPath $Source.path
            $certificate = $signature.SignerCertificate
            if ($signature.Status -ne 'Valid' -or -not $certificate) { "its status is $($signature.Status)" }
            elseif ($certificate.Subject.IndexOf($Source.signer, [StringComparison]::OrdinalIgnoreCase) -lt 0) { "it is by $($certificate.Subject)" }
        } catch { $_.Exception.GetBaseException().Message }
        if ($objection) {
            throw (New-Failure 'bad-installer' "$($Source.label) has no valid signature by $($Source.signer): $objection. Give its --sha256 to accept it")
        }
    }
}
