# Telling a program that said no from one that never got to answer.

$MissingCommandText = [regex](@(
        'is not recognized as an internal or external command'
        # PowerShell, for a call but not for Get-Command. The second form is the same in all languages.
        '(?m:^(\S+) ?: The term ''\1'' is not recognized)'
        '(?m:FullyQualifiedErrorId : CommandNotFoundException\s*$)'
    ) -join '|')

function Test-NamesMissingCommand([string]$Output) { $MissingCommandText.IsMatch($Output) }

function Test-NotRun($Done) {
    # $Done is what Invoke-Program gave.
    $missingInShell, $missingInBatch, $missingScript = 127, 9009, 0xFFFD0000
    if ($Done.Code -in $missingInShell, $missingInBatch, $missingScript) { return $true }
    # Windows' own codes for a missing library or a crash.
    if (($Done.Code -band 0xFFFF0000) -eq 0xC0000000) { return $true }
    # `cmd /c` and `powershell -Command` exit with 1, as a real answer does.
    $Done.Code -ne 0 -and (Test-NamesMissingCommand $Done.Output)
}
