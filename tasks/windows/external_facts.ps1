# External facts. Their text goes to the controller, which has the parsers.

function Get-ExternalFacts($Programs) {
    # Outputs pairs of a name and its text. $Programs holds modules' scripts, in base64.
    if ($Programs.get_Count()) {
        $folder = [IO.Directory]::CreateDirectory([IO.Path]::Combine([IO.Path]::GetTempPath(), "orch-facts.$([guid]::NewGuid())"))
        try {
            foreach ($program in $Programs.GetEnumerator()) {
                $path = [IO.Path]::Combine($folder.FullName, [IO.Path]::GetFileName($program.Key))
                [IO.File]::WriteAllBytes($path, [Convert]::FromBase64String($program.Value))
                , @($program.Key, (Invoke-FactProgram $path $program.Key))
            }
        } finally { $folder.Delete($true) }
    }
    $own = [IO.Path]::Combine([Environment]::GetFolderPath('CommonApplicationData'), 'PuppetLabs\facter\facts.d')
    if (-not [IO.Directory]::Exists($own)) { return }
    foreach ($path in [IO.Directory]::GetFiles($own) | Sort-Object) {
        if ($path -notmatch '\.(txt|json|ya?ml|ps1|exe|com|bat|cmd)$') { continue }
        # Any user may create this folder where Puppet has never been.
        if (-not (Test-TrustedOwner $path)) { Send-Warning "the external fact $path is left out: it belongs to an ordinary user" }
        elseif ($path -match '\.(txt|json|ya?ml)$') { , @($path, [IO.File]::ReadAllText($path)) }
        else { , @($path, (Invoke-FactProgram $path $path)) }
    }
}

function Invoke-FactProgram([string]$Path, [string]$Name) {
    $program, $arguments = $Path, ''
    if ($Path -like '*.ps1') {
        $program = "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe"
        $arguments = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File $(Format-Argument $Path)"
    }
    $done = try { Invoke-Program $program $arguments -Timeout 60 } catch { @{ Output = Format-Problem $_ } }
    if ($done.Code -eq 0) { return $done.Output }
    Send-Warning "the external fact $Name failed: $($done.Output)"
    ''
}
