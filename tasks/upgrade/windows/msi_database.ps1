# Asking msi.dll about packages. The calls are bound at run time, as compiling C# takes seconds.

function Get-MsiApi {
    if ($script:MsiApi) { return $script:MsiApi }
    $assembly = [Reflection.Emit.AssemblyBuilder]::DefineDynamicAssembly([Reflection.AssemblyName]::new('OrchMsi'), 'Run')
    $type = $assembly.DefineDynamicModule('OrchMsi').DefineType('OrchMsi', 'Public')
    $signatures = @{
        MsiOpenDatabaseW = [string], [IntPtr], [int[]]
        MsiDatabaseOpenViewW = [int], [string], [int[]]
        MsiViewExecute = [int], [int]
        MsiViewFetch = [int], [int[]]
        MsiRecordGetStringW = [int], [int], [Text.StringBuilder], [int[]]
        MsiCloseHandle = , [int]
        MsiEnumRelatedProductsW = [string], [int], [int], [Text.StringBuilder]
    }
    foreach ($name in $signatures.Keys) {
        $method = $type.DefinePInvokeMethod($name, 'msi.dll', 'Public, Static, PinvokeImpl', 'Standard', [int], [type[]]$signatures[$name], 'Winapi', 'Unicode')
        $method.SetImplementationFlags('PreserveSig')
    }
    ($script:MsiApi = $type.CreateType())
}

function Read-MsiProperty([string]$Path, [string]$Name) {
    # Outputs nothing if the file is no MSI, or lacks the property.
    $msi = Get-MsiApi
    $database, $view, $row = [int[]]::new(1), [int[]]::new(1), [int[]]::new(1)
    $text = [Text.StringBuilder]::new(1024)
    try {
        $failed = $msi::MsiOpenDatabaseW($Path, [IntPtr]::Zero, $database) -or
            $msi::MsiDatabaseOpenViewW($database[0], "SELECT Value FROM Property WHERE Property = '$Name'", $view) -or
            $msi::MsiViewExecute($view[0], 0) -or
            $msi::MsiViewFetch($view[0], $row) -or
            $msi::MsiRecordGetStringW($row[0], 1, $text, [int[]]@($text.Capacity))
        if (-not $failed) { $text.ToString() }
    } finally {
        foreach ($handle in $row[0], $view[0], $database[0]) { [void]$msi::MsiCloseHandle($handle) }
    }
}

function Get-RelatedProducts([string]$UpgradeCode) {
    $msi, $code = (Get-MsiApi), [Text.StringBuilder]::new(39)
    $braced = ([guid]$UpgradeCode).ToString('B').ToUpperInvariant()
    for ($index = 0; -not $msi::MsiEnumRelatedProductsW($braced, 0, $index, $code); $index++) { $code.ToString() }
}

function Test-InstallerIdle {
    # Windows Installer's service goes on with an install whose msiexec.exe was killed.
    $mutex = $null
    try { if (-not [Threading.Mutex]::TryOpenExisting('Global\_MSIExecute', [ref]$mutex)) { return $true } }
    catch [UnauthorizedAccessException] { return $false }
    try {
        $isFree = try { $mutex.WaitOne(0) } catch [Threading.AbandonedMutexException] { $true }
        if ($isFree) { $mutex.ReleaseMutex() }
        $isFree
    } finally { $mutex.Dispose() }
}
