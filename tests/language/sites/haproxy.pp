class { 'haproxy': merge_options => true, global_options => { maxconn => 9000, log => ['127.0.0.1 local0'] } }
haproxy::listen { 'db': ipaddress => $facts['networking']['ip'], ports => '5432', mode => tcp, collect_exported => false }
haproxy::balancermember { 'db': listening_service => db, server_names => ['a', 'b'], ipaddresses => ['192.0.2.1', '192.0.2.2'], ports => '5432', options => check }
haproxy::frontend { 'web': bind => { '192.0.2.9:443' => ['ssl', 'crt', '/etc/a.pem'], ':80' => [] }, options => [{ default_backend => web }, { option => [httplog] }] }
haproxy::backend { 'web': options => { balance => leastconn, option => ['httpchk'] } }
haproxy::userlist { 'staff': users => ['a insecure-password b'], groups => ['ops users a'] }
haproxy::mapfile { 'domains': mappings => [{ 'example.com' => web }, 'example.org web'] }
haproxy::resolver { 'dns': nameservers => { one => '192.0.2.53:53' }, timeout => { retry => "1s" }, hold => { valid => '10s' } }
