# An installed agent's settings, for modules' facts, as the Python runner's agent_settings.py reads them.

function Read-AgentSettings {
    # The agent's folders and what its puppet.conf sets, with `$variables` as they are written.
    $base = ConvertTo-RubyPath "$env:ProgramData/PuppetLabs"
    $folders = @{
        confdir = 'puppet/etc'; codedir = 'code'; vardir = 'puppet/cache'; publicdir = 'puppet/public'
        rundir = 'puppet/var/run'; logdir = 'puppet/var/log'
    }
    $settings = @{ statedir = '$vardir/state'; ssldir = '$confdir/ssl' }
    foreach ($pair in $folders.GetEnumerator()) { $settings[$pair.Key] = "$base/$($pair.Value)" }
    $sections = @{ main = @{}; agent = @{} }
    $current = $sections.main
    $lines = try { [IO.File]::ReadAllLines("$($settings.confdir)/puppet.conf") } catch { @() }
    foreach ($line in $lines) {
        if ($line -match '\A\s*\[(\w+)\]') { $current = if ($sections.ContainsKey($Matches[1])) { $sections[$Matches[1]] } else { @{} } }
        elseif ($line -match '\A\s*(\w+)\s*=\s*(.*)' -and -not $current.ContainsKey($Matches[1])) {
            # A path may be followed by its owner and mode, in braces.
            $current[$Matches[1]] = [regex]::Replace($Matches[2], '(?<!\$)\{[^}]*\}', '').Trim().Trim([char[]]"`"'")
        }
    }
    foreach ($section in $sections.main, $sections.agent) { foreach ($pair in $section.GetEnumerator()) { $settings[$pair.Key] = $pair.Value } }
    if ($settings.ContainsKey('masterport') -and -not $settings.ContainsKey('serverport')) { $settings.serverport = $settings.masterport }
    $settings
}
