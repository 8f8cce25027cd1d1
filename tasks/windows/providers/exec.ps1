$ShownOutput = 64KB
# The script arrives on stdin, so that it has any length and shows in no process list.
$ScriptFromStdin = @(
    '$ProgressPreference = ''SilentlyContinue'''
    '[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)'
    '$code = [IO.StreamReader]::new((& {' + $OrchOpenStdin + '})).ReadToEnd()'
    '$code = [Convert]::FromBase64String($code -replace ''[^A-Za-z0-9+/=]'')'
    'try { & ([scriptblock]::Create([Text.Encoding]::UTF8.GetString($code))) 2>&1 | ' +
    'ForEach-Object { if ($_ -is [Management.Automation.ErrorRecord]) { ' +
    # On 5.1, an empty line of a program's stderr would read as the name of a type.
    'if ($_.FullyQualifiedErrorId -like ''NativeCommand*'') { $_.Exception.Message } else { $_.ToString() } } else { $_ } } | ' +
    'Out-String -Stream -Width 4096 | ForEach-Object { [Console]::WriteLine($_.TrimEnd()) } } ' +
    'catch { [Console]::WriteLine($_.ToString()); if (NOT_RUN) { exit 9009 }; exit 1 }'
    'exit $LASTEXITCODE'
) -join '; '
# The errors after which a guard has given no answer. Those of a cmdlet, such as Get-Command, are answers.
$GuardNotRun = '$_.Exception.GetBaseException() -is [Management.Automation.ParseException] -or $_.FullyQualifiedErrorId -match ' +
    '''^(CommandNotFoundException$|CouldNotAutoload|NativeCommandFailed$|UnauthorizedAccess$|TypeNotFound$|NamedParameterNotFound|Modules_ModuleNotFound)'''

function Get-Changes($Resource) {
    if ($Resource.Params.refreshonly) { return }
    if (Test-Guards $Resource) { return New-Execution $Resource 'command' 'executed' }
    # Only its author knows whether a command may run twice, so the guards have the last word.
    if (-not $Orch.Unfinished.get_Count() -or $null -eq (Get-Unfinished (Get-WorkKey $Resource))) { return }
    $doubt = 'an earlier run was cut short in this command, and its guards now keep it from running again: check that its work is whole'
    Write-ResourceLog $Resource $doubt 'warning'
    if (-not $Resource.Noop) { Set-WorkNote $Resource $null }
}

function Get-WorkKey($Resource) {
    # A title is often the command, and so may hold a secret.
    "Exec[$(ConvertTo-Hex (New-Sha256).ComputeHash([Text.Encoding]::UTF8.GetBytes($Resource.Title)))]"
}

function Set-WorkNote($Resource, $Details) {
    $params = $Resource.Params
    if (-not ($params.creates -or $params.onlyif -or $params.unless)) { return }
    try { Set-Unfinished (Get-WorkKey $Resource) $Details } catch { Write-Debug 'The command may be the very one that frees a full disk.' }
}

function Get-Refresh($Resource, $Made) {
    $params = $Resource.Params
    # In a preview the first run has not happened, and would most likely have met its guards.
    if ($Made -and $Resource.Noop -and ($params.creates -or $params.onlyif -or $params.unless)) { return }
    if (Test-Guards $Resource) {
        New-Execution $Resource $(if ($params.refresh) { 'refresh' } else { 'command' }) 'executed on refresh'
    }
}

function Test-Guards($Resource) {
    foreach ($path in $Resource.Params.creates) {
        if ([IO.File]::Exists($path) -or [IO.Directory]::Exists($path)) { return $false }
    }
    foreach ($attribute in 'unless', 'onlyif') {
        foreach ($guard in $Resource.Params[$attribute]) {
            # A guard is meant only to look, but nothing holds it to that.
            Clear-Cached
            $done = Invoke-Call $Resource (Get-Call $Resource $guard -IsGuard)
            if (Test-NotRun $done) { throw (New-Unusable (Format-NotRun $Resource $attribute $done)) }
            if (($done.Code -eq 0) -ne ($attribute -eq 'onlyif')) { return $false }
        }
    }
    $true
}

function Format-NotRun($Resource, [string]$Attribute, $Done) {
    $said = if ($Resource.Sensitive) { '[output redacted]' } else { $Done.Output.Trim() -replace '\s+', ' ' }
    if (-not $said) { $said = 'it exited with 0x{0:X}' -f $Done.Code }
    "the ``$Attribute`` command could not be run: $($said.Substring(0, [Math]::Min(1000, $said.Length)).TrimEnd('.')). " +
    'If a missing command is an answer, have the guard look for it first, with Get-Command or where.exe'
}

function New-Execution($Resource, [string]$Attribute, [string]$Note) {
    $data = @{ Resource = $Resource; Attribute = $Attribute; Call = Get-Call $Resource $Resource.Params[$Attribute] }
    New-Change 'exec' { param($data) Invoke-Execution @data } $data -Note $Note
}

function Get-Call($Resource, $Command, [switch]$IsGuard) {
    # The parameters of Invoke-Program. It waits for a missing program or working directory.
    $params = $Resource.Params
    $call = @{ Timeout = $params.timeout; Environment = @{}; Folder = $env:SystemRoot }
    if ($params.cwd) { $call.Folder = $params.cwd }
    if (-not [IO.Directory]::Exists($call.Folder)) { throw (New-Unusable "the working directory $($call.Folder) does not exist") }
    if ($params.path) { $call.Environment.PATH = $params.path -join ';' }
    foreach ($entry in $params.environment) {
        $name, $value = $entry -split '=', 2
        $call.Environment[$name] = $value
    }
    if ($params.provider -ne 'windows') {
        if ($Command -is [array]) { $Command = '& ' + (($Command | ForEach-Object { Format-Literal $_ }) -join ' ') }
        $call.Program = if ($params.provider -eq 'pwsh') { Find-Program 'pwsh' (@($params.path) + ($env:PATH -split ';') + "$env:ProgramFiles\PowerShell\7") }
        else { "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe" }
        $script = $ScriptFromStdin.Replace('NOT_RUN', $(if ($IsGuard) { $GuardNotRun } else { '$false' }))
        $call.Arguments = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -InputFormat None -Command $(Format-Argument $script)"
        $call.Stdin = [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($Command))
        return $call
    }
    if ($Command -is [array]) {
        $program = $Command[0]
        $call.Arguments = ($Command | Select-Object -Skip 1 | ForEach-Object { Format-Argument $_ }) -join ' '
    } else {
        $null = $Command -match '(?s)\A\s*(?:"(?<program>[^"]+)"|''(?<program>[^'']+)''|(?<program>\S+))\s*(?<rest>.*)'
        $program, $call.Arguments = $Matches.program, $Matches.rest
    }
    if ($program -match '[\\/]') { $program = [IO.Path]::Combine($call.Folder, $program) }
    $searched = if ($call.Environment.PATH) { $call.Environment.PATH } else { $env:PATH }
    try { $call.Program = Find-Program $program ($searched -split ';') }
    catch { if ($Resource.Sensitive) { throw (New-Unusable 'its program was not found') } else { throw } }
    if ($Command -is [array] -and $call.Program -match '\.(bat|cmd)\z') { Set-BatchCall $call $Command }
    $call
}

function Set-BatchCall($Call, [string[]]$Command) {
    # Windows hands a batch file's arguments to cmd.exe, to which & and | are commands unless quoted.
    $words = @($Call.Program) + @($Command | Select-Object -Skip 1)
    if ($words -match '["%\r\n]') { throw 'a batch file cannot be given an argument with ", % or a line break' }
    $line = ($words | ForEach-Object { if ($_ -match '\A[\w./:\\-]+\z') { $_ } else { "`"$_`"" } }) -join ' '
    $Call.Program, $Call.Arguments = "$env:SystemRoot\System32\cmd.exe", "/d /v:off /s /c `"$line`""
}

function Format-Literal([string]$Text) {
    "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($Text) + "'"
}

function Invoke-Call($Resource, $Call) {
    $done = Invoke-Program @Call
    if ($done.TimedOut) {
        Write-ProgramOutput $Resource $done $true
        throw "the command was ended after its timeout of $($Call.Timeout) seconds"
    }
    $done
}

function Invoke-Execution($Resource, [string]$Attribute, $Call) {
    $params = $Resource.Params
    foreach ($try in 1..$params.tries) {
        if ($try -gt 1) { [Threading.Thread]::Sleep([int](1000 * $params.try_sleep)) }
        Set-WorkNote $Resource @{}
        $done = Invoke-Call $Resource $Call
        Set-WorkNote $Resource $null
        # An exit code is written signed by some and unsigned by others.
        if (@($params.returns | Where-Object { ([long]$_ - $done.Code) % 4GB -eq 0 }).Length) {
            Write-ProgramOutput $Resource $done $false
            return
        }
    }
    Write-ProgramOutput $Resource $done $true
    $problem = "the $Attribute exited with $($done.Code), not $($params.returns -join ' or ')"
    if ($Attribute -eq 'command' -or (Test-NotRun $done)) { throw $problem }
    # Puppet does not fail a resource for this.
    Write-ResourceLog $Resource $problem 'warning'
}

function Write-ProgramOutput($Resource, $Done, [bool]$Failed) {
    $when = $Resource.Params.logoutput
    $output = $Done.Output.Replace("`r`n", "`n").TrimEnd()
    if (-not $output -or $when -eq 'false' -or ($when -eq 'on_failure' -and -not $Failed)) { return }
    $shown = if ($Resource.Sensitive) { '[output redacted]' } else { $output.Substring([Math]::Max(0, $output.Length - $ShownOutput)) }
    Write-ResourceLog $Resource $shown $(if ($Failed) { 'err' } else { 'notice' })
}
