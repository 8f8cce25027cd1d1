class early { ensure_packages(['curl', 'git'], { ensure => latest }) }
class { 'stdlib::manage': create_resources => { 'file' => { '/etc/flag' => { 'content' => 'x' } } } }
include stdlib
ensure_resource('user', ['app', 'batch'], { ensure => present, shell => '/bin/sh' })
$settings = deep_merge({ 'db' => { 'port' => 5432 } }, { 'db' => { 'host' => $facts['fqdn'] } })
file { '/etc/app.yaml': content => to_yaml($settings) }
file_line { 'path': path => '/etc/environment', line => 'A=1', match => '^A=' }
ini_setting { 'port': path => '/etc/app.ini', section => db, setting => port, value => 5432 }
notify { 'mixed': message => [fqdn_rotate([1, 2, 3]), seeded_rand(100, 'x'), fqdn_rand_string(8), range('a', 'c')] }
class { 'early': stage => setup }
