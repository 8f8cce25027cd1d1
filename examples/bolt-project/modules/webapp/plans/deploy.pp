# @summary Deploy a version batch by batch, and stop at the first batch that is unhealthy.
# @param targets The web servers.
# @param version The version to deploy.
# @param batch_size How many servers are out of the load balancer at once.
plan webapp::deploy (
  TargetSpec            $targets,
  Pattern[/\A[\d.]+\z/] $version,
  Integer[1]            $batch_size = lookup('deploy_batch_size'),
) {
  $servers = get_targets($targets)
  apply_prep($servers)

  $servers.slice($batch_size).each |$batch| {
    out::message("Deploying ${version} to ${batch.map |$server| { $server.name }.join(', ')}")
    run_task_with('webapp::traffic', $batch) |$server| {
      { root => $server.vars['app_root'], state => 'drained' }
    }

    apply($batch) {
      class { 'webapp': root => $app_root, version => $version }
    }

    $health = run_task_with('webapp::status', $batch, _catch_errors => true) |$server| {
      { root => $server.vars['app_root'] }
    }
    unless $health.ok {
      $sick = $health.error_set.names
      fail_plan("Unhealthy, and left drained: ${sick.join(', ')}", 'webapp/unhealthy', { servers => $sick })
    }

    run_task_with('webapp::traffic', $batch) |$server| {
      { root => $server.vars['app_root'], state => 'serving' }
    }
  }

  return({ version => $version, deployed => $servers.map |$server| { $server.name } })
}
