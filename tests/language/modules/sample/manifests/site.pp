define sample::site (Integer $port = sample::double(40)) {
  notify { "site ${title}": message => [$port, $module_name, $caller_module_name] }
}
