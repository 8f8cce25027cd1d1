class { 'redis': bind => '192.0.2.1', maxmemory => '1gb', requirepass => 'secret', manage_repo => false }
redis::instance { 'cache': port => 6380 }
