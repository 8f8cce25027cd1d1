# @summary Run a task, command or script on a few targets, and on the rest if those succeed.
# @param task The task to run. Give one of task, command and script.
# @param params The parameters of the task, or the options of the command or script.
# @param canary_size How many targets go first.
plan canary (
  TargetSpec          $targets,
  Optional[String[1]] $task = undef,
  Optional[String[1]] $command = undef,
  Optional[String[1]] $script = undef,
  Hash[String, Data]  $params = {},
  Integer[1]          $canary_size = 1,
) {
  $choices = { run_task => $task, run_command => $command, run_script => $script }
  $how = { choices => $choices, params => $params + { _catch_errors => true } }
  $all = get_targets($targets)
  $checked = $how['params'] + { _fresh_login => true }
  $first = run_plan('orch::act', $all[0, $canary_size], $how + { params => $checked })
  $rest = $all - $first.targets
  $later = if $first.ok {
    run_plan('orch::act', $rest, $how).results
  } else {
    $rest.map |$target| {
      $error = { kind => 'canary/skipped-target', msg => 'Skipped, since a canary failed', details => {} }
      Result($target, { _error => $error })
    }
  }
  $results = ResultSet($first.results + $later)
  unless $results.ok {
    [$action, $object] = Array($choices).filter |$pair| { $pair[1] =~ NotUndef }[0]
    $message = $first.ok ? {
      true  => "${results.error_set.count} of ${all.size} targets failed",
      false => "${first.error_set.count} of the canaries failed, so ${rest.size} more were skipped",
    }
    fail_plan($message, 'bolt/run-failure', { action => $action, object => $object, result_set => $results })
  }
  return $results
}
