# @summary Give one line about each target's operating system.
# @param targets The targets to ask. Those that cannot be asked are left out.
plan facts::info (TargetSpec $targets) {
  return run_task('facts', $targets, _catch_errors => true).ok_set.map |$result| {
    $os = $result['os']
    "${result.target.name}: ${os['name']} ${os.dig('release', 'full')} (${os['family']})"
  }
}
