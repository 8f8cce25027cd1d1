# Runs the script at $orchPath in this PowerShell, and exits.
$orchScript = $ExecutionContext.InvokeCommand.GetCommand($orchPath, 'ExternalScript')
if ($orchOnlyDeclared -and $orchScript.Parameters) {
    foreach ($orchName in @($orchNamed.PSBase.Keys)) {
        if (-not $orchScript.Parameters.ContainsKey($orchName)) { $orchNamed.Remove($orchName) }
    }
}
$ErrorActionPreference = 'Continue'
$global:LASTEXITCODE = 0
try {
    & $orchScript @orchNamed @orchArguments
    # Only the script's own `exit` counts, not that of a program whose failure it has dealt with.
    if ($?) { exit 0 }
} catch { throw }
exit $global:LASTEXITCODE
