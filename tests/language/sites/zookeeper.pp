class { 'zookeeper': servers => ['192.0.2.1', '192.0.2.2'], id => '2', client_ip => '192.0.2.2' }
