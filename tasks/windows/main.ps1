# The runner's life: greet, answer the controller's requests, and leave when it hangs up.
# The controller joins the files of this folder into one module and calls Start-Runner.

function Start-Runner {
    # Global, because each provider is a module that inherits from there alone.
    $global:ErrorActionPreference = 'Stop'
    $global:ProgressPreference = 'SilentlyContinue'
    # Ruby holds the helper's process and folders, which outlast a request.
    $global:Orch = @{ Facts = @{}; Ruby = @{ Puppet = Find-Puppet } }
    $requests = @{ greet = 'Send-Done'; facts = 'Send-Facts'; apply = 'Invoke-Request'; clean = 'Invoke-RubyRequest' }
    if ($Orch.Ruby.Puppet.IsUsable) { $requests.ruby_facts = $requests.resources = 'Invoke-RubyRequest' }
    Send-Message @{ event = 'hello'; protocol = 1; binary = $false; requests = @($requests.Keys) } -Later
    try {
        while ($true) {
            $request = Receive-Message
            try {
                $null = & $requests[$request.op] $request
            } catch {
                $kind = if ($_.Exception -is [TimeoutException]) { 'locked' }
                elseif ($_.Exception -is [IO.InvalidDataException]) { 'invalid-catalog' }
                else { 'runner-error' }
                $failure = @{ event = 'error'; kind = $kind; message = Format-Problem $_ }
                # The controller may end this process as soon as it hears of an error.
                Close-Ruby
                Send-Message $failure
            }
        }
    } finally { Close-Ruby }
}

function Close-Ruby {
    if ($Orch.Ruby.Close) { try { $null = & $Orch.Ruby.Close } catch { Write-Debug 'A later run clears what is left.' } }
    $Orch.Ruby = @{ Puppet = $Orch.Ruby.Puppet }
}

function Send-Done { Send-Message @{ event = 'done' } }

function Invoke-RubyRequest($Request) {
    $Orch.Sources, $Orch.Providers, $Orch.StateFolder = $Request.modules, @{}, (Get-StateFolder)
    & (Get-Provider 'ruby.provider') { param($request) Send-RubyAnswer $request } $Request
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
        Login = $Request.login; AllowReboot = [bool]$Request.allow_reboot; Ruby = $Orch.Ruby; MadeCount = 0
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
        if ($Request.ruby) { $null = & (Get-Provider 'ruby.provider') { param($request) Start-RubyCatalog $request } $Request }
        $null = Invoke-Steps $Request.steps
        Close-Ruby
        if ($Orch.Reboot) { $null = & $Orch.Reboot.Start $Orch.Reboot }
    } finally { if ($lock) { $lock.Dispose() } }
    Send-Done
}
