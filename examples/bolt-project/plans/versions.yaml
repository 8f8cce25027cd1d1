description: Say which version each web server has.
parameters:
  targets: {type: TargetSpec}
steps:
  - name: versions
    eval: |
      get_targets($targets).map |$target| {
        $status = run_task('webapp::status', $target, root => $target.vars['app_root']).first
        "${target.name} ${status['version']}"
      }
  - message: "Asked ${versions.length} servers"
return: $versions
