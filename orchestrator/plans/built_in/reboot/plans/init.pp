# @summary Restart targets, and wait until each has booted again.
# @param message What logged-in users are told.
# @param reboot_delay Seconds until the restart.
# @param disconnect_wait Further seconds before the first look.
# @param reconnect_timeout Seconds, from the first look, in which a target has to be back.
# @param retry_interval Seconds between looks.
# @param fail_plan_on_errors Whether a target that is not back fails the plan.
plan reboot (
  TargetSpec       $targets,
  Optional[String] $message = undef,
  Integer[1]       $reboot_delay = 1,
  Integer[0]       $disconnect_wait = 10,
  Integer[0]       $reconnect_timeout = 180,
  Integer[0]       $retry_interval = 1,
  Boolean          $fail_plan_on_errors = true,
) {
  if orch::noop() { return run_task('reboot', $targets, timeout => $reboot_delay, message => $message) }

  $before = run_task('reboot::last_boot_time', $targets)
  if $before.empty { return $before }

  # The restart only follows its task, so the next batch has to wait for more than that step.
  $results = orch::in_batches($before.targets) |$batch| {
    $queued = run_task('reboot', $batch, timeout => $reboot_delay, message => $message)
    ctrl::sleep(max($queued.map |$result| { $result['timeout'] }) + $disconnect_wait)

    $deadline = Timestamp() + $reconnect_timeout
    # The deadline ends this loop.
    $missing = Integer[1, 1000000].reduce($batch) |$awaited, $round| {
      if $awaited.empty or ($round > 1 and Timestamp() > $deadline) { break() }
      if $round > 1 { ctrl::sleep($retry_interval) }
      without_default_logging() || {
        run_task('reboot::last_boot_time', $awaited, _catch_errors => true).filter_set |$now| {
          !$now.ok or $now.value == $before.find($now.target.name).value
        }.targets
      }
    }

    $late = { kind => 'bolt/reboot-timeout', msg => "Not back after ${reconnect_timeout} s", details => {} }
    ResultSet(
      ($batch - $missing).map |$target| { Result($target, { _output => 'rebooted' }) } +
      $missing.map |$target| { Result($target, { _output => 'failed to reboot', _error => $late }) }
    )
  }
  if $fail_plan_on_errors and !$results.ok {
    $details = { action => 'plan/reboot', result_set => $results }
    $late_ones = $results.error_set.filter_set |$result| { $result.error.kind == 'bolt/reboot-timeout' }
    fail_plan("Not back in time after the restart: ${late_ones.names.join(', ')}", 'bolt/reboot-failed', $details)
  }
  return $results
}
