# Prints "path:line: text" for what Windows PowerShell 5.1 would not accept. A deny-list, not proof.
using namespace System.Management.Automation.Language
$parameters = '^(AsHashtable|AsByteStream|AsArray|Parallel|AdditionalChildPath|LeafBase|NoEmphasis|' +
    'SkipCertificateCheck|SkipHttpErrorCheck|EscapeHandling|EnumsAsStrings|ProgressAction|Stable)$'
$commands = '^(Remove-Service|Remove-Alias|Test-Json|Join-String|Get-Error|Get-Uptime)$'
$members = '^(ArgumentList|GetRelativePath|IsPathFullyQualified|TrimEndingDirectorySeparator|' +
    'ToHexString|FromHexString|HashData|WaitForExitAsync|ReadExactly|ResolveLinkTarget|LinkTarget|' +
    'CreateSymbolicLink|ReplaceLineEndings|Latin1|ProcessPath|StandardInputEncoding|TryAdd)$'
$calls = '^(\[(System\.)?IO\.File\]::Move/3|.*\.Kill/1|.*\.Contains/2|.*Path\]::Join/\d|' +
    '.*Environment\]::ProcessId/0)$'
$isNew = {
    param($node)
    $node -is [TernaryExpressionAst] -or $node -is [PipelineChainAst] -or $node.Background -or
    $node.NullConditional -or $node.CleanBlock -or "$($node.Operator)" -like 'QuestionQuestion*' -or
    ($node -is [CommandParameterAst] -and ($node.ParameterName -match $parameters -or
        "$($node.Parent.CommandElements[0]) $node" -match '^ConvertFrom-Json -(Depth|NoEnumerate)')) -or
    ($node -is [CommandAst] -and $node.GetCommandName() -match $commands) -or
    ($node -is [VariableExpressionAst] -and "$node" -match '^\$(Is(Windows|Linux|MacOS)|PSStyle)$') -or
    ($node -is [MemberExpressionAst] -and ("$($node.Member)" -match $members -or
        "$node/$($node.Arguments.Count)".Replace("$node", "$node".Split('(')[0]) -match $calls)) -or
    ($node -is [TypeExpressionAst] -and "$node" -match 'Text\.Json|CodePagesEncoding|semver') -or
    (($node -is [ExpandableStringExpressionAst] -or $node -is [ConstantExpressionAst]) -and
        "$node" -cmatch '(?s)^@?".*(`e|`u\{)|^.?utf8(No)?BOM.?$|^0b[01]+$|^\d+(u|ul|us|uy|y|s|n)$')
}
foreach ($file in $args) {
    $errors = $null
    $tree = [Parser]::ParseFile($file, [ref]$null, [ref]$errors)
    foreach ($hit in @($errors) + @($tree.FindAll($isNew, $true))) {
        "${file}:$($hit.Extent.StartLineNumber): $($hit.Extent.Text.Split("`n")[0])"
    }
    Select-String -LiteralPath $file -CaseSensitive -Pattern '[^\x00-\x7f]' |
        ForEach-Object { "${file}:$($_.LineNumber): not ASCII" }
}
