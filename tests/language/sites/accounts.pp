user { 'deploy': ensure => present, managehome => true, purge_ssh_keys => true, home => '/home/deploy' }
ssh_keygen { 'deploy': type => rsa, comment => 'deploy key' }
ssh_authorized_key { 'laptop': user => deploy, type => 'ssh-ed25519', key => 'AAAA', options => ['no-pty'] }
cron { 'report': command => '/bin/report', user => deploy, minute => fqdn_rand(60), hour => [2, 14] }
host { 'db.example.com': ip => '192.0.2.5', host_aliases => db }
mount { '/srv': ensure => mounted, device => '/dev/sdb', fstype => ext4, options => defaults, dump => 0, pass => 2 }
