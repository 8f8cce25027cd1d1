# @summary Run a task, command or script, and count the targets that gave each answer.
# @param task The task to run. Give one of task, command and script.
# @param params The parameters of the task, or the options of the command or script.
plan aggregate::count (
  TargetSpec          $targets,
  Optional[String[1]] $task = undef,
  Optional[String[1]] $command = undef,
  Optional[String[1]] $script = undef,
  Hash[String, Data]  $params = {},
) {
  $choices = { run_task => $task, run_command => $command, run_script => $script }
  return aggregate::count(run_plan('orch::act', $targets, choices => $choices, params => $params))
}
