# The runner's life: greet, answer the controller's requests, and leave when it hangs up.
# The controller joins the files of this folder into one module and calls Start-Runner.

function Start-Runner {
    # Global, because each provider is a module that inherits from there alone.
    $global:ErrorActionPreference = 'Stop'
    $global:ProgressPreference = 'SilentlyContinue'
    $global:Orch = @{ Facts = @{} }
    $requests = @{ facts = 'Send-Facts'; apply = 'Invoke-Request' }
    Send-Message @{ event = 'hello'; protocol = 1; binary = $false; requests = @($requests.Keys) } -Later
    while ($true) {
        $request = Receive-Message
        try {
            & $requests[$request.op] $request
        } catch {
            $kind = if ($_.Exception -is [TimeoutException]) { 'locked' } else { 'runner-error' }
            Send-Message @{ event = 'error'; kind = $kind; message = Format-Problem $_ }
        }
    }
}

function Send-Facts($Request) {
    $Orch.Facts = Get-Facts
    $external = Get-ExternalFacts $Request.programs
    Send-Message @{ event = 'facts'; facts = $Orch.Facts; external = $external.Texts; failures = $external.Failures }
}

function Invoke-Request($Request) {
    if ($Request.noop) { foreach ($step in $Request.steps) { $step['noop'] = $true } }
    $global:Orch = @{
        Facts = $Orch.Facts; StateFolder = Get-StateFolder; BackupLimit = $Request.backup_limit
        Sources = $Request.modules; Providers = @{}; Reads = @{}
        ShowDiff = $Request.diff; PrivatePaths = $Request.private_paths; ShowSensitive = [bool]$Request.show_sensitive
        Login = $Request.login
        # Files that hold half of an edit, and why.
        HalfWritten = @{}
        Expected = [Collections.Queue]::new($Request.contents); Held = @{}
        # Changes that were only previewed so far. What depends on one cannot be known yet.
        Previewed = [Collections.ArrayList]::new()
    }
    $lock = Lock-Host $Orch.StateFolder $Request.noop $Request.lock_timeout
    try {
        Import-Owed
        Import-Unfinished
        Complete-Edits $Request.noop
        $null = Invoke-Steps $Request.steps
    } finally { if ($lock) { $lock.Dispose() } }
    Send-Message @{ event = 'done' }
}
