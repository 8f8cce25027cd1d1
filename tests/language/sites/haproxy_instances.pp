haproxy::instance { 'edge': }
-> haproxy::instance_service { 'edge': haproxy_init_source => '/usr/share/haproxy/init' }
haproxy::peers { 'ring': instance => edge }
haproxy::peer { 'one': instance => edge, peers_name => ring, port => 1024 }
haproxy::listen { 'stats': instance => edge, ipaddress => '*', ports => ['9000', '9001'] }
@@haproxy::balancermember { $facts['fqdn']: instance => edge, listening_service => stats, ports => '80' }
