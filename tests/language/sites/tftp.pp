class { 'tftp': directory => '/srv/tftp', inetd => false }
tftp::file { 'pxelinux.cfg': ensure => directory; 'pxelinux.cfg/default': content => 'default local' }
