class { 'xinetd': purge_confdir => true }
xinetd::service { 'check': port => '9200', server => '/usr/bin/check', service_type => 'UNLISTED', only_from => '192.0.2.0/24', nice => 5 }
