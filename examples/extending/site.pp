git_config { 'init.defaultBranch':
  value => 'main',
}
