# Runs one script and turns its streams into plain UTF-8. See supervisor.py for the reasons.
$ErrorActionPreference = 'Stop'
$global:ProgressPreference = 'SilentlyContinue'
$orch = @{ Utf8 = [Text.UTF8Encoding]::new($false); Failed = $false; Table = $null; InFormat = $false }
$orch.Reader = [IO.BinaryReader]::new($OrchStdin)
$orch.Token = $orch.Reader.ReadString()
$orch.Environment = $orch.Reader.ReadString()
$orch.Text = $orch.Reader.ReadString()

# Under code page 65001, .NET Framework would start each child's stdin with a BOM.
# There may be no console to set this on.
try { [Console]::InputEncoding = $orch.Utf8 } catch { }
try { [Console]::OutputEncoding = $orch.Utf8 } catch { }
$global:OutputEncoding = $orch.Utf8
$orch.Out = [IO.StreamWriter]::new([Console]::OpenStandardOutput(), $orch.Utf8)
$orch.Err = [IO.StreamWriter]::new([Console]::OpenStandardError(), $orch.Utf8)
$orch.Out.AutoFlush = $orch.Err.AutoFlush = $true
[Console]::SetOut($orch.Out)
[Console]::SetError($orch.Err)
[Console]::SetIn([IO.StreamReader]::new($OrchStdin, $orch.Utf8, $false))
if ($orch.Style = $ExecutionContext.SessionState.PSVariable.GetValue('PSStyle')) {
    $orch.Style.OutputRendering = 'PlainText'
}

# What a script hands straight to $Host.UI cannot be redirected. The host writes it as CLIXML
# because of -EncodedCommand, and 5.1 has no switch against that.
try {
    [Reflection.BindingFlags] $private = 'Instance, NonPublic'
    $orch.Host = $Host.GetType().GetProperty('ExternalHost', $private).GetValue($Host)
    $orch.Host.GetType().GetFields($private).Where{
        $_.Name -like '*wasInitialCommandEncoded'
    }[0].SetValue($orch.Host, $false)
} catch { }
$Error.Clear()

function Send-OrchMarker([IO.Stream] $Stream, [string] $Mark, [long] $Number) {
    $text = $orch.Token + $Mark + ($Number -band 4294967295).ToString('D10')
    [byte[]] $bytes = @(254) + $orch.Utf8.GetBytes($text)
    $Stream.Write($bytes, 0, $bytes.Length)
    $Stream.Flush()
}

function Write-OrchError($Record) {
    if ($Record.FullyQualifiedErrorId -like 'NativeCommandError*') {
        $orch.Err.WriteLine($Record.Exception.Message)
        return
    }
    $orch.Failed = $true
    $source = $Record.CategoryInfo.Activity
    if ($source -and $source -ne 'Write-Error') { $orch.Err.Write($source + ': ') }
    $orch.Err.WriteLine($Record.ToString())
}

# Objects in a row share one table, which has to be out before the text that follows it.
function Write-OrchObject($Item) {
    if (-not $orch.Table) {
        $orch.Table = { Microsoft.PowerShell.Utility\Out-String -Stream -Width 4096 }.GetSteppablePipeline()
        $orch.Table.Begin($true)
    }
    switch ($Item.PSObject.TypeNames[0]) {
        'Microsoft.PowerShell.Commands.Internal.Format.FormatStartData' { $orch.InFormat = $true }
        'Microsoft.PowerShell.Commands.Internal.Format.FormatEndData' { $orch.InFormat = $false }
    }
    foreach ($line in $orch.Table.Process($Item)) { $orch.Out.WriteLine($line.TrimEnd()) }
}

function Close-OrchTable {
    if ($orch.Table -and -not $orch.InFormat) {
        foreach ($line in $orch.Table.End()) { $orch.Out.WriteLine($line.TrimEnd()) }
        $orch.Table = $null
    }
}

filter Write-OrchOutput {
    if ($_ -is [string]) {
        if ($orch.Table) { Close-OrchTable }
        $orch.Out.WriteLine($_)
    } elseif ($_ -is [Management.Automation.ErrorRecord]) {
        Write-OrchError $_
    } elseif ($_ -is [Management.Automation.InformationalRecord]) {
        $level = $_.GetType().Name.Replace('Record', '').ToUpperInvariant()
        $orch.Err.WriteLine($level + ': ' + $_.Message)
    } elseif ($_ -is [Management.Automation.InformationRecord]) {
        Close-OrchTable
        $data = $_.MessageData
        $orch.Out.Write([string] $data)
        if (-not ($data -is [Management.Automation.HostInformationMessage] -and $data.NoNewLine)) {
            $orch.Out.WriteLine()
        }
    } elseif ($null -ne $_) {
        Write-OrchObject $_
    }
}

Send-OrchMarker $orch.Out.BaseStream R $PID
Send-OrchMarker $orch.Err.BaseStream R $PID

# `exit` passes every catch block, but a task keeps whatever ended it.
$orch.Task = [Threading.Tasks.Task]::new([Action] {
    try {
        foreach ($pair in $orch.Environment.Split([char[]] @(0), [StringSplitOptions]::RemoveEmptyEntries)) {
            $name, $value = $pair.Split([char[]] '=', 2)
            [Environment]::SetEnvironmentVariable($name, $value)
        }
        # A module's scope hides these variables and gives `$script:` its usual meaning.
        . ([psmoduleinfo]::new($true)) ([ScriptBlock]::Create($orch.Text)) *>&1 | Write-OrchOutput
    } catch {
        if ($_.Exception.InnerException -is [Management.Automation.ParseException]) {
            $orch.Err.WriteLine($_.Exception.InnerException.Message)
        } else {
            Write-OrchError $_
        }
        exit 1
    }
})
$orch.Task.RunSynchronously()
$orch.InFormat = $false
Close-OrchTable

$code = $ExecutionContext.SessionState.PSVariable.GetValue('global:LASTEXITCODE')
$ending = if ($orch.Task.IsFaulted) { $orch.Task.Exception.InnerException }
if ($ending -is [Management.Automation.ExitException]) {
    $code = $ending.Argument
} elseif (-not $code) {
    $code = [int] $orch.Failed
}
Send-OrchMarker ([Console]::OpenStandardError()) X $code
# No `exit 0`, which would undo a script's $Host.SetShouldExit().
if ($code) { exit $code }
