# Prints "path:line: text" for what Windows PowerShell 5.1 would refuse, or would do differently.
# A deny-list, not proof.
using namespace System.Management.Automation.Language
$parameters = '^(AsHashtable|AsByteStream|AsArray|Parallel|AdditionalChildPath|LeafBase|NoEmphasis|' +
    'SkipCertificateCheck|SkipHttpErrorCheck|EscapeHandling|EnumsAsStrings|ProgressAction|Stable|' +
    'Top|Bottom|FollowSymlink|SkipIndex|ResolveTarget|AsUTC|UnixTimeSeconds|TimeoutSeconds)$'
$commands = '^(Remove-Service|Remove-Alias|Test-Json|Join-String|Get-Error|Get-Uptime)$'
# 5.1 loads these only after an Add-Type.
$assemblies = @{
    'System.ServiceProcess' = 'ServiceProcess\.'; 'Microsoft.VisualBasic' = 'VisualBasic\.'
    'System.IO.Compression.FileSystem' = 'Compression\.Zip'; 'System.Net.Http' = 'Net\.Http\.'
    'System.Web' = '\bWeb\.'; 'System.Security' = 'Cryptography\.(Protected|Pkcs|Xml)'
}
$members = '^(ArgumentList|GetRelativePath|IsPathFullyQualified|TrimEndingDirectorySeparator|' +
    'ToHexString|FromHexString|HashData|WaitForExitAsync|ReadExactly|ResolveLinkTarget|LinkTarget|' +
    'CreateSymbolicLink|ReplaceLineEndings|Latin1|ProcessPath|StandardInputEncoding|TryAdd|' +
    'TickCount64|ProcessId|TrimEntries|GetValueOrDefault|TryPop|TryDequeue|UnixEpoch|IsWindows|Clamp)$'
$calls = '^(\[(System\.)?IO\.File\]::Move/3|.*\.Kill/1|.*\.Contains/2|.*Path\]::Join/\d|' +
    '.*\]::GetFullPath/2|.*\.Replace/4)$'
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
$differs = {
    param($node)
    if ($node -is [CommandAst]) {
        $name, $elements = $node.GetCommandName(), $node.CommandElements
        $named = @($elements | Where-Object { $_ -is [CommandParameterAst] } | ForEach-Object ParameterName)
        # ANSI or UTF-16 by default; and keys, dates and arrays read otherwise.
        return ($name -match '^((Get|Set|Add)-Content|Out-File)$' -and 'Encoding' -notin $named) -or
            $name -eq 'ConvertFrom-Json' -or
            ($name -eq 'Invoke-WebRequest' -and 'UseBasicParsing' -notin $named) -or
            ($name -eq 'Join-Path' -and -not $named -and $elements.Count -gt 3)
    }
    # UTF-16 in a file; and a program's stderr, once redirected, ends a script that stops on errors.
    if ($node -is [FileRedirectionAst]) { return "$($node.Location)" -ne '$null' -or $node.FromStream -ne 'Output' }
    if ($node -is [TypeExpressionAst] -and "$node" -match 'FileSystemAclExtensions') {
        for ($above = $node; $above; $above = $above.Parent) {
            if ($above -is [IfStatementAst] -and "$($above.Clauses[0].Item1)" -match 'PSVersion') { return $false }
        }
        return $true
    }
    if ($node -is [TypeExpressionAst]) { return [bool]($unloaded | Where-Object { "$node" -match $_ }) }
    if ($node -isnot [InvokeMemberExpressionAst]) { return $false }
    $first = $node.Arguments | Select-Object -First 1
    # .NET Framework splits at each character, and has no Replace that takes a comparison.
    ("$($node.Member)" -eq 'Split' -and -not $node.Static -and $first -is [StringConstantExpressionAst] -and $first.Value.Length -gt 1) -or
    ("$($node.Member)" -eq 'Replace' -and "$($node.Arguments)" -match 'IgnoreCase|Ordinal' -and -not $node.Static) -or
    # It can fail and leave no file at all.
    ("$node" -match 'File\]::Replace\(' -and "$($node.Arguments[2])" -match 'null')
}
$everything = -join @($args | ForEach-Object { [IO.File]::ReadAllText($_) })
$unloaded = @($assemblies.Keys | Where-Object { -not $everything.Contains("Add-Type -AssemblyName $_") } | ForEach-Object { $assemblies[$_] })
foreach ($file in $args) {
    $errors = $null
    $tree = [Parser]::ParseFile($file, [ref]$null, [ref]$errors)
    foreach ($hit in @($errors) + @($tree.FindAll($isNew, $true)) + @($tree.FindAll($differs, $true))) {
        "${file}:$($hit.Extent.StartLineNumber): $($hit.Extent.Text.Split("`n")[0])"
    }
    Select-String -LiteralPath $file -CaseSensitive -Pattern '[^\x00-\x7f]' |
        ForEach-Object { "${file}:$($_.LineNumber): not ASCII" }
    # By text, since a script for another PowerShell is a string.
    Select-String -LiteralPath $file -Pattern 'OpenStandardInput|Console\]::(In|Read|ReadLine)\b' |
        ForEach-Object { "${file}:$($_.LineNumber): can wait for ever under Win32-OpenSSH; read `$OrchStdin" }
}
