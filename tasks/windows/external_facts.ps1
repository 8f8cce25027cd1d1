# External facts. Their text goes to the controller, which has the parsers.

$FactSeconds = 60

function Get-ExternalFacts($Programs) {
    # Outputs Texts, which are pairs of a name and its text, and Failures, any of which stops the host.
    # $Programs holds modules' scripts, in base64.
    $found = @{ Texts = [Collections.ArrayList]::new(); Failures = [Collections.ArrayList]::new() }
    foreach ($program in $Programs.GetEnumerator()) {
        Add-ExternalFact $found $program.Key { param($name, $code) Invoke-SentFact $name $code } $program.Value
    }
    $own = [IO.Path]::Combine([Environment]::GetFolderPath('CommonApplicationData'), 'PuppetLabs\facter\facts.d')
    $paths = try { [IO.Directory]::GetFiles($own) }
    catch [IO.DirectoryNotFoundException] { }
    catch { [void]$found.Failures.Add("the external facts in $own cannot be read: $(Format-Problem $_)") }
    foreach ($path in @($paths) -match '\.(txt|json|ya?ml|ps1|exe|com|bat|cmd)$' | Sort-Object) {
        Add-ExternalFact $found $path { param($path) Read-OwnFact $path }
    }
    foreach ($name in @([Environment]::GetEnvironmentVariables().get_Keys()) -like 'FACTER_*') {
        [void]$found.Texts.Add(@('environment.txt', "$($name.Substring(7))=$([Environment]::GetEnvironmentVariable($name))"))
    }
    $found
}

function Add-ExternalFact($Found, [string]$Name, [scriptblock]$Read, $Data) {
    try { [void]$Found.Texts.Add(@($Name, [string](& $Read $Name $Data))) }
    catch { [void]$Found.Failures.Add("the external fact $Name failed: $(Format-Problem $_)") }
}

function Invoke-SentFact([string]$Name, [string]$Base64) {
    $folder = [IO.Directory]::CreateDirectory([IO.Path]::Combine([IO.Path]::GetTempPath(), "orch-facts.$([guid]::NewGuid())"))
    try {
        $path = [IO.Path]::Combine($folder.FullName, [IO.Path]::GetFileName($Name))
        [IO.File]::WriteAllBytes($path, [Convert]::FromBase64String($Base64))
        Invoke-FactProgram $path
    } finally {
        try { $folder.Delete($true) } catch { Write-Debug "A virus scanner holds on to $folder." }
    }
}

function Read-OwnFact([string]$Path) {
    # Any user may create this folder where Puppet has never been.
    if (-not (Test-TrustedOwner $Path)) { throw 'it belongs to another user, who could choose the facts: give it to Administrators, or remove it' }
    if ($Path -notmatch '\.(txt|json|ya?ml)$') { return Invoke-FactProgram $Path }
    $reader = [IO.StreamReader]::new((Open-Shared $Path), [Text.UTF8Encoding]::new($false, $true), $true)
    try { $reader.ReadToEnd() }
    catch [Text.DecoderFallbackException] { throw 'it is not UTF-8, and has no byte order mark' }
    finally { $reader.Dispose() }
}

function Invoke-FactProgram([string]$Path) {
    $program, $arguments = $Path, ''
    if ($Path -like '*.ps1') {
        $program = "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe"
        $arguments = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File $(Format-Argument $Path)"
    }
    $done = Invoke-Program $program $arguments -Timeout $FactSeconds -ErrorsApart
    $errors = $done.Errors.Trim()
    $said = if ($errors) { ': ' + ($errors.Substring(0, [Math]::Min(500, $errors.Length)) -replace '\s+', ' ') }
    if ($done.TimedOut) { throw "it did not finish in $FactSeconds s$said" }
    if ($done.Code -ne 0) { throw "it exited with $($done.Code)$said" }
    # A script goes on after most errors, and exits with 0.
    if (($errors -and -not $done.Output.Trim()) -or (Test-NamesMissingCommand $errors)) { throw "it reported an error$said" }
    $done.Output
}
