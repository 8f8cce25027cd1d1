class { 'memcached': max_memory => '25%', listen_ip => '192.0.2.1', max_connections => 2048, install_dev => true }
