# @summary Run whichever of a task, a command and a script is given.
# @api private
plan orch::act (TargetSpec $targets, Hash $choices, Hash $params) {
  $given = $choices.filter |$function, $object| { $object =~ NotUndef }
  if $given.size != 1 {
    fail_plan('Give exactly one of task, command and script', 'canary/invalid-params')
  }
  return call($given.keys[0], $given.values[0], $targets, $params)
}
