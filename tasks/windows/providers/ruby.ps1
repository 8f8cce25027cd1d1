# uses: ruby_helper
# uses: ruby_edges
# uses: ruby_writes
# uses: ruby_agent_settings
# uses: reboot_request
# Resources, facts and listings that the Ruby helper serves, in the host's own Puppet or OpenVox.
# Puppet's harness stops before each change and names it, so that orch's engine still decides.

function Send-RubyAnswer($Request) {
    if ($Request.op -eq 'clean') { return Send-Message (Clear-RubyFolders) }
    try {
        Use-RubyHelper $Request.ruby
        Start-RubyHelper
        $reply = Request-Ruby $(if ($Request.op -eq 'resources') { @{ op = 'resources'; wanted = $Request.wanted } } else { @{ op = 'facts'; names = $Request.names; agent_settings = Read-AgentSettings } })
    } catch {
        if ($Request.op -eq 'resources') { throw }
        $listed = @($Request.names) -ne '*' -join ', '
        throw "Cannot resolve $(if ($listed) { $listed } else { 'all facts' }), which modules define in Ruby: $(Format-Problem $_)"
    }
    if ($reply.Contains('error')) { throw $reply.error }
    if ($Request.op -eq 'resources') { return Send-Message @{ event = 'resources'; resources = $reply.resources } }
    foreach ($message in $reply.warnings) { Send-Message @{ event = 'warning'; message = $message } -Later }
    Send-Message @{ event = 'ruby_facts'; facts = $reply.facts; unavailable = $reply.unavailable }
}

function Start-RubyCatalog($Request) {
    # Loads and checks the Ruby resources, and completes the steps with what their types say.
    $ruby = $Orch.Ruby
    Assert-Puppet $Request.ruby.reasons
    # Such an exec would fail on a lock that its own run holds.
    $runsAgent = $Request.steps | Where-Object { $_['type'] -eq 'exec' -and "$($_.title) $(Format-Json $_.params)" -match '\bpuppet(\.bat)?\W+agent\b' }
    $ruby.IsPreview, $ruby.BarsAgent, $ruby.LockTimeout = $Request.noop, -not ($Request.noop -or $runsAgent), $Request.lock_timeout
    try {
        Use-RubyHelper $Request.ruby
        $reply = Initialize-Catalog
    } catch [TimeoutException] { throw }
    catch { throw [IO.InvalidDataException]::new("This catalog needs Ruby on the target. $(Format-Problem $_)") }
    Send-Message @{ event = 'ruby'; runtime = "$($ruby.Puppet.Name), installed" } -Later
    if ($reply.errors) { throw [IO.InvalidDataException]::new($reply.errors -join "`n") }
    foreach ($entry in $reply.logs) { Send-Message @{ event = 'warning'; message = $entry[1] } -Later }
    foreach ($index in $reply.not_refreshable) { $Request.steps[$index].Remove('refreshable') }
    Add-Edges $Request.steps $reply.edges
    Add-GeneratedEdges $Request.steps $reply.generated_edges
    $ruby.Receivers, $ruby.Writing, $ruby.Written = (New-Map), (New-Map), @{}
    $ruby.Steps = $Request.steps = @($Request.steps) + @(New-Receivers $Request.steps $reply.receivers $ruby.Receivers)
}

function Assert-Puppet([string[]]$Reasons) {
    $puppet = $Orch.Ruby.Puppet
    if ($puppet.IsUsable) { return }
    $lack = if ($puppet) { "$($puppet.Name) is too old: it takes $($puppet.Needed) or later" } else { 'this one has neither' }
    throw [IO.InvalidDataException]::new("This catalog needs Ruby: $(@($Reasons | Select-Object -First 5) -join '; ').`n" +
        "On Windows orch runs Ruby in the host's own Puppet or OpenVox, and $lack. 'orch upgrade-agent' installs one.")
}

function Initialize-Catalog {
    $ruby = $Orch.Ruby
    Start-RubyHelper
    Wait-Agent $ruby.LockTimeout
    if ($ruby.BarsAgent) { Lock-Agent }
    # DSC reads the host for each resource already while it is made.
    $timeout = $ruby.Settings.read_timeout * (1 + [Math]::Floor($ruby.Settings.count_in_ruby / 10))
    Request-Ruby @{ op = 'prepare'; noop = $ruby.IsPreview } $timeout -AsJson @{ resources = $ruby.Settings.resources; containers = $ruby.Settings.containers }
    $ruby.PreparedStart, $ruby.ChangesSeen = $ruby.Starts, $Orch.MadeCount
}

function Request-About($Resource, [hashtable]$Request, [switch]$IsChange) {
    $ruby = $Orch.Ruby
    # An earlier resource has failed between naming a change and making it.
    if ($ruby.Process -and $ruby.AwaitsAnswer) { $null = Request-Ruby @{ op = 'stop' } }
    if (-not $ruby.Process -or $ruby.PreparedStart -ne $ruby.Starts) { $null = Initialize-Catalog }
    # What providers have read in bulk is stale once anything else has changed the host.
    $Request.disturbed = $Orch.MadeCount -gt $ruby.ChangesSeen + [int]$IsChange.IsPresent
    $Request.step = $Resource.Index
    Request-Logged $Resource $Request $IsChange
}

function Request-Logged($Resource, [hashtable]$Request, [bool]$IsChange) {
    $settings = $Orch.Ruby.Settings
    $Orch.Ruby.ChangesSeen = $Orch.MadeCount
    # A type that waits on purpose, as for a server to come up, is given its own time too.
    $timeout = [double]$(if ($IsChange) { $settings.change_timeout } else { $settings.read_timeout }) + $settings.own_timeouts["$($Resource.Index)"]
    $reply = Request-Ruby $Request $timeout
    # The helper may have questions of its own.
    while ($reply['writing'] -or $reply['ordering']) {
        $answer = if ($reply['writing']) { @{ refusal = @(Save-BeforeWriting $reply.writing) -join '' } }
        else { @{ verdicts = @(foreach ($edge in $reply.ordering) { Get-EdgeVerdict $Orch.Ruby.Steps $Resource.Index $edge }) } }
        $reply = Request-Ruby $answer $timeout
    }
    if ($IsChange) { $Resource.WrittenDiff = Complete-Writing $Resource $reply['secret_files'] }
    foreach ($entry in $reply['logs']) { Write-ResourceLog $Resource $entry[1] $entry[0] }
    foreach ($title in $reply['reboots_signalled']) { $Orch.SignalledReboots += @($title) }
    if ($reply['reboot']) { Request-Reboot $Resource $reply.reboot }
    $reply
}

function Get-Changes($Resource) {
    $isFirst = -not $Resource.Reply
    $steps, $refreshes = $Orch.Ruby.Steps, (New-Map)
    foreach ($position in $steps[$Resource.Index]['generated']) { $refreshes[$steps[$position].ref] = $steps[$position]['refresh'] }
    if ($isFirst) { $Resource.Reply = Request-About $Resource @{ op = 'evaluate'; noop = $Resource.Noop; refreshes = $refreshes } }
    $reply = $Resource.Reply
    if ($reply['change']) {
        $Resource.HasMore = $true
        return New-RubyChange $Resource $reply.change
    }
    if ($reply.Contains('error')) {
        # In a preview, what could not be read may be what an earlier change was to bring.
        if ($isFirst -and ($reply.is_missing -or ($Resource.Noop -and $Orch.Previewed.Count))) { throw (New-Unusable $reply.error) }
        throw $reply.error
    }
    if (-not $Resource.Noop) { Update-Owed -Settle @($refreshes.get_Keys()) }
    foreach ($named in $reply.previewed) {
        if ($Resource.Noop) { New-RubyChange $Resource $named }
        else { Write-ResourceLog $Resource "$(if ($named['resource']) { $named.resource } else { $Resource.Title }) is noop, so its $($named.attribute) stays" }
    }
    if ($isFirst -and $Resource.Type -eq 'reboot' -and ($plan = Get-NotedReboot $Resource)) { Get-NeededReboot $Resource $plan }
}

function Assert-RubyKeepsWayIn($Resource, $Named) {
    # Only Puppet's own service type says plainly what a change would do.
    $name = if ($Named['resource'] -match '\AService\[(.*)\]\z') { $Matches[1] } elseif (-not $Named['resource'] -and $Resource.Type -eq 'service') { $Resource.Title }
    if (-not $name) { return }
    if ($Named.attribute -eq 'enable') { Assert-StartModeKeepsWayIn $name "$($Named.after)" }
    elseif ($Named.attribute -eq 'ensure' -and $Named.after -eq 'stopped' -and (Test-WayInNeeds $name)) { throw (Format-Lockout "stopping the service '$name'") }
}

function New-RubyChange($Resource, $Named) {
    Assert-RubyKeepsWayIn $Resource $Named
    $go = {
        param($change)
        $resource = $change.Resource
        $resource.Reply = Request-Logged $resource @{ op = 'go' } $true
        if ($resource.Reply['change_failed']) { throw $resource.Reply.error }
        $change.FoundDiff = $resource.WrittenDiff
        if ($change.Attribute -eq 'refresh' -and $change.Generated) { Update-Owed -Settle $change.Generated }
    }
    $change = New-Change $Named.attribute $go -Before $Named['before'] -After $Named['after'] -Note $Named['note']
    $change.Data, $change.Resource, $change.Generated = $change, $Resource, $Named['resource']
    # The engine is to notify what a generated resource does, now that this is to change.
    $ruby = $Orch.Ruby
    $receivers = @(foreach ($ref in $Named.refreshes) { if ($ruby.Receivers.Contains($ref)) { $ruby.Receivers[$ref] } })
    $ruby.Steps[$Resource.Index]['notifies'] += @($Named.notifies) + $receivers
    if ($file = $Named['file']) {
        $new = @{ Content = [Convert]::FromBase64String($file.content) }
        $change.FoundDiff = Format-WrittenDiff $Resource (Get-OldFile (Resolve-Link $file.path)) $new $file.is_secret
    }
    $change
}

function Get-Refresh($Resource, $Made) {
    # A service that has just been started, say, needs no restart.
    if ($Resource.Reply.is_fresh -or $Resource.RebootNeeded) { return }
    $refresh = {
        param($change)
        $reply = Request-About $change.Resource @{ op = 'refresh' } -IsChange
        if ($reply.Contains('error')) { throw $reply.error }
        $change.FoundDiff = $change.Resource.WrittenDiff
    }
    $change = New-Change 'refresh' $refresh -Note 'triggered'
    $change.Data, $change.Resource = $change, $Resource
    $change
}
