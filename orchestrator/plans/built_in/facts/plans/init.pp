# @summary Gather the targets' facts, and add them to what the plan knows of each.
# @param targets The targets to ask. One that cannot be asked does not fail the plan.
plan facts (TargetSpec $targets) {
  $results = run_task('facts', $targets, _catch_errors => true)
  $results.ok_set.each |$result| { add_facts($result.target, $result.value) }
  return $results
}
