# uses: file_download
# Getting a package's installer, which is on the target or a share, on the web, or in a module.

function Assert-Source($Resource) {
    $source = $Resource.Params['source']
    if (-not $source) { throw "the package needs a 'source' to be installed from" }
    if (-not $source['path'] -or [IO.File]::Exists($source.path)) { return }
    $named = if ('source' -notin $Resource.Sensitive) { " $($source.path)" }
    $why = if ($source.path.StartsWith('\\')) { ', or the share refuses this login, which WinRM passes on only with CredSSP or delegation' }
    throw (New-Unusable "the source$named does not exist$why")
}

function Get-Installer($Resource, [string]$Folder) {
    # Outputs the path of an .msi or .exe. What must be fetched goes into $Folder.
    $source = $Resource.Params.source
    if ($source['path']) { return [IO.Path]::GetFullPath($source.path) }
    $fetched = [IO.Path]::Combine($Folder, 'download')
    $stream = [IO.FileStream]::new($fetched, 'Create', 'ReadWrite', 'None')
    try {
        if ($source['content']) { Write-Content $source.content $stream } else { Receive-Installer $Resource $stream }
        $stream.Position = 0
        $signature = '{0:x2}{1:x2}' -f $stream.ReadByte(), $stream.ReadByte()
    } finally { $stream.Dispose() }
    # A URL need not end in an extension, and a portal may answer with a page.
    $extension = @{ 'd0cf' = '.msi'; '4d5a' = '.exe' }[$signature]
    if (-not $extension) { throw 'its source is neither an MSI nor an exe' }
    # Windows Installer remembers the file's name, and wants the same one for a repair.
    $name = if ($source['name']) { $source.name } else { [uri]::UnescapeDataString(([uri]$source.url).Segments[-1]) }
    $name = $name -replace '\.(msi|exe)\z' -replace '[^\w .()+-]', '_'
    $installer = [IO.Path]::Combine($Folder, $name + $extension)
    [IO.File]::Delete($installer)
    [IO.File]::Move($fetched, $installer)
    $installer
}

function Receive-Installer($Resource, [IO.Stream]$Into) {
    $url = [uri]$Resource.Params.source.url
    $name = if ('source' -in $Resource.Sensitive) { 'its source' } else { Get-UrlName $url }
    $opened = Open-Url $url
    if ($opened.Problem) { throw "cannot fetch ${name}: $($opened.Problem)" }
    Copy-Response $opened.Response $Into $name
}
