# What tasks written for Bolt's PowerShell helper call.

function Write-BoltError([string] $Message, [string] $Kind = 'puppetlabs.task/task-error', [Exception] $Exception) {
    if (-not $Message) { $Message = $Exception.Message }
    $details = @{ detailedInfo = "$Exception"; exitcode = 1 }
    ConvertTo-Json -Depth 3 @{ _error = @{ msg = $Message; kind = $Kind; details = $details } }
}

# The inside of a JSON string.
function ConvertTo-JsonString([string] $Content) {
    $quoted = ConvertTo-Json $Content
    $quoted.Substring(1, $quoted.Length - 2)
}
