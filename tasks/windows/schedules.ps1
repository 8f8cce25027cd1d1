# The `schedule` metaparameter. The rules and the record are those of the Python runner's schedules.py.

function Test-ScheduleOpen($Schedule, [DateTime]$Now) {
    $days = if ($Schedule.Contains('weekday')) { $Schedule['weekday'] } else { 0..6 }
    $today, $second = [int]$Now.DayOfWeek, [Math]::Floor($Now.TimeOfDay.TotalSeconds)
    if (-not $Schedule.Contains('range')) { return $today -in $days }
    foreach ($range in $Schedule['range']) {
        $crossesMidnight = $range[0] -ge $range[1]
        if ($second -ge $range[0] -and ($crossesMidnight -or $second -le $range[1])) { $began = $today }
        elseif ($crossesMidnight -and $second -le $range[1]) { $began = ($today + 6) % 7 }
        else { continue }
        if ($began -in $days) { return $true }
    }
    $false
}

function Test-ScheduleDue($Schedule, [DateTimeOffset]$Now, [DateTimeOffset]$Checked) {
    $length = @{ hourly = 3600; daily = 86400; weekly = 604800; monthly = 2592000 }[$Schedule['period']]
    $passed = $Now.ToUnixTimeSeconds() - $Checked.ToUnixTimeSeconds()
    if ($passed -lt - $length) { return $true }
    if ($Schedule['periodmatch'] -eq 'distance') { return $passed -ge [Math]::Floor($length / $Schedule['repeat']) }
    $current, $last = $Now.LocalDateTime, $Checked.LocalDateTime
    if ($Schedule['period'] -eq 'weekly') { return $current.Date.AddDays( - [int]$current.DayOfWeek) -gt $last }
    $fields = @{ hourly = 'yyyyMMddHH'; daily = 'yyyyMMdd'; monthly = 'yyyyMM' }[$Schedule['period']]
    $current.ToString($fields, [cultureinfo]::InvariantCulture) -ne $last.ToString($fields, [cultureinfo]::InvariantCulture)
}

function Get-CheckedTimes {
    if ($null -eq $Orch.Checked) {
        $advice = 'It lists when scheduled resources were last checked: remove it to start afresh.'
        $stored = Read-StateRecord 'checked.json' 'checked' ([Collections.IDictionary]) $advice
        $Orch.Checked, $oldest = (New-Map), [DateTimeOffset]::UtcNow.AddDays(-32).ToUnixTimeSeconds()
        if ($stored) { foreach ($pair in $stored.GetEnumerator()) { if ($pair.Value -ge $oldest) { $Orch.Checked[$pair.Key] = $pair.Value } } }
    }
    $Orch.Checked
}

function Get-RecordKey($Step) {
    if (-not $Step.secret_title) { return $Step.ref }
    '{sha256}' + (ConvertTo-Hex ([Security.Cryptography.SHA256]::Create().ComputeHash([Text.Encoding]::UTF8.GetBytes($Step.ref))))
}

function Get-WhyNotNow($Step, [DateTimeOffset]$Now) {
    $schedule = $Step.schedule
    if ($schedule['period'] -eq 'never') { return 'has the period never' }
    if (-not (Test-ScheduleOpen $schedule $Now.LocalDateTime)) {
        return "does not include $($Now.LocalDateTime.ToString('ddd HH:mm', [cultureinfo]::InvariantCulture))"
    }
    $seconds = if ($schedule['period']) { (Get-CheckedTimes)[(Get-RecordKey $Step)] }
    if ($null -eq $seconds) { return }
    $checked = [DateTimeOffset]::FromUnixTimeSeconds($seconds)
    if (Test-ScheduleDue $schedule $Now $checked) { return }
    "is not due again: the last check was at $($checked.LocalDateTime.ToString('yyyy-MM-dd HH:mm', [cultureinfo]::InvariantCulture))"
}

function Invoke-ScheduledTurn($Turn) {
    $step, $now = $Turn.Step, [DateTimeOffset]::UtcNow
    if ($reason = Get-WhyNotNow $step $now) {
        $message = "the schedule '$($step.schedule['name'])' $reason"
        if ($Turn.Refresh -and $step.ref -cnotin $Orch.OwedByEarlierRuns) {
            Update-Owed -Settle $step.ref
            $message += '; its refresh is dropped'
        }
        return @{ status = 'unscheduled'; message = $message }
    }
    $report = Invoke-Turn $Turn
    if ($step.schedule['period'] -and -not $step.noop -and ($Turn.Began -or $report.status -notin 'failed', 'unusable')) {
        (Get-CheckedTimes)[(Get-RecordKey $step)] = $now.ToUnixTimeSeconds()
        Write-StateRecord 'checked.json' 'checked' $Orch.Checked
    }
    $report
}
