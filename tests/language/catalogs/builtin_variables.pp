class c { notify { 'c': message => [$title, $name, $module_name, $caller_module_name] } }
define d { notify { $title: message => [$name, $module_name, $caller_module_name, $require, $tag] } }
include c, sample
d { 'one': name => 'other', require => Class['c'], tag => 't' }
notify { 'top': message => [
  $title, $name, $module_name, $caller_module_name, $environment, $trusted, $server_facts,
  $settings::strict_variables, $facts['os']['family'], $::kernel, $nothing, $c::title, $c::kernel,
] }
