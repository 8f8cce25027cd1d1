# What a provider works with. It is a file in providers/, loaded as a module of its own, that defines
#
#   Get-Changes $Resource           read the host and output a New-Change for each difference
#   Get-Refresh $Resource $Made     optional: output the change that a refresh makes, if any
#
# $Resource has Title, Params, Sensitive and Noop, and OwedSince if no change of this run calls for
# its refresh. Setting RebootNeeded reaches the report. Set Place to the real path of the file or
# registry value that it writes, so that a secret in it is remembered. `throw` fails the resource.
# Set HasMore to be asked for further changes once these are made, and HoldsBack to a reason for
# skipping what depends on the resource.
# A line `# uses: NAME` loads providers/NAME.ps1 into the same module.

function New-Change {
    # The harness calls `& $Apply $Data` unless this is a preview, and `& $Diff $Data` for --diff.
    # Script blocks do not keep their function's variables, so pass what they need in $Data.
    # Set QuotesContent on the result if $Before comes from the content, and without a $Path also
    # IsPrivate if ordinary users may not read that. With IsIndependent, the later changes are made
    # even if this one fails. $Apply may set FoundDiff, where only making the change reveals that.
    param([string]$Attribute, [scriptblock]$Apply, $Data, $Before, $After, $Note, [scriptblock]$Diff, $Path)
    @{
        Attribute = $Attribute; Apply = $Apply; Data = $Data
        Before = $Before; After = $After; Note = $Note; Diff = $Diff; Path = $Path
    }
}

function New-Unusable([string]$Missing) {
    # `throw (New-Unusable ...)` while reading puts the resource aside, or defers it in a preview.
    $exception = [Exception]::new($Missing)
    $exception.Data['unusable'] = $true
    $exception
}

function Write-ResourceLog($Resource, [string]$Message, [string]$Level = 'notice') {
    [void]$Resource.Logs.Add(@{ level = $Level; message = $Message })
}

function Get-Cached([string]$Key, [scriptblock]$Read) {
    # A bulk read, shared by resources until anything may have changed the host.
    if (-not $Orch.Reads.ContainsKey($Key)) { $Orch.Reads[$Key] = & $Read }
    , $Orch.Reads[$Key]
}

function Clear-Cached { $Orch.Reads.Clear() }

function Format-Problem($Record) {
    $exception = $Record.Exception
    while ($exception -is [Management.Automation.MethodInvocationException]) {
        $exception = $exception.InnerException
    }
    $exception.Message
}
