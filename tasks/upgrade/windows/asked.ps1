# What the user asked of the installer is no drift. It becomes part of what is put back.

# A new agent gets these only if they were asked for, whatever the MSI remembers.
$IdentitySettings = 'environment', 'server', 'ca_server', 'certname'
# One character for each byte, so that the other lines stay as they are in any encoding.
$ByteText = [Text.Encoding]::GetEncoding(28591)

function Edit-PuppetSetting([string]$Text, [string]$Name, [string]$Value) {
    # Outputs the text with the agent's setting at $Value, or without it if that is empty.
    $Value = $ByteText.GetString([Text.Encoding]::UTF8.GetBytes($Value))
    $lines, $section, $isSet, $mainEnds = [Collections.Generic.List[string]]::new(), 'main', $false, -1
    foreach ($line in $Text -split '(?<=\n)') {
        if ($line -match '\A(?:\xEF\xBB\xBF)?\s*\[(\w+)\]') {
            $section = $Matches[1]
            if ($section -eq 'main') { $mainEnds = $lines.Count + 1 }
        } elseif ($section -in 'main', 'agent' -and $line -cmatch "\A([ \t]*$Name[ \t]*=[ \t]*)[^\r\n]*([\r\n]*)\z") {
            if (-not $Value) { continue }
            $line, $isSet = ($Matches[1] + $Value + $Matches[2]), $true
        }
        $lines.Add($line)
    }
    if ($Value -and -not $isSet) {
        $added = "$Name=$Value`r`n"
        if ($mainEnds -lt 0) { $mainEnds, $added = $lines.Count, "[main]`r`n$added" }
        if ($lines[$mainEnds - 1] -match '[^\n]\z') { $added = "`r`n$added" }
        $lines.Insert($mainEnds, $added)
    }
    -join $lines
}

function Add-AskedState($Saved) {
    # Once, and only if the wanted agent is there: after a failure all is put back as it was.
    $asked = $Saved.asked
    if (-not $asked -or -not (Test-Wanted $Saved)) { return }
    foreach ($file in $Saved.files) {
        $isFirst = $asked.is_first_agent -and $null -eq $file.base64
        if ($isFirst) { $file['base64'] = Read-Base64 $file.path }
        if (-not $Saved.plan.is_puppet -or $file.path -ne (Get-PuppetConfPath)) { continue }
        $text = $before = $ByteText.GetString([Convert]::FromBase64String([string]$file.base64))
        if ($isFirst) {
            foreach ($name in $IdentitySettings) { if (-not $asked.settings[$name]) { $text = Edit-PuppetSetting $text $name '' } }
        }
        foreach ($name in $asked.settings.Keys) { $text = Edit-PuppetSetting $text $name $asked.settings[$name] }
        if ($text -cne $before) { $file['base64'] = [Convert]::ToBase64String($ByteText.GetBytes($text)) }
    }
    Add-AskedService $Saved
    $Saved['asked'] = $null
    Write-Record 'saved' $Saved
}

function Add-AskedService($Saved) {
    $asked = $Saved.asked
    if (-not $asked.mode -and -not $asked.account) { return }
    if (-not ($installed = Get-AgentServices $Saved.plan | Select-Object -First 1)) { return }
    if (-not ($service = $Saved.services | Where-Object { $_.name -eq $installed.name })) {
        $Saved['services'] = @($service = $installed) + @($Saved.services)
    }
    if ($asked.mode) {
        $service['mode'] = $asked.mode
        # As the MSI does, except that Manual leaves it as it was.
        if ($asked.mode -ne 'manual') { $service['status'] = if ($asked.mode -eq 'true') { 'Running' } else { 'Stopped' } }
    }
    if ($asked.account) {
        $service['account'] = $installed.account
        $service['lacks_password'] = $true
    }
}
