class { 'systemd':
  manage_resolved => true, dns => ['192.0.2.53'], manage_timesyncd => true, ntp_server => ['a.example.com'], manage_networkd => true,
  journald_settings => { 'Storage' => 'persistent', 'MaxLevelStore' => { ensure => absent } }, manage_logind => true,
  manage_accounting => true, manage_udevd => true,
}
systemd::unit_file { 'app.service': content => "[Service]\nExecStart=/bin/app\n", enable => true, active => true }
systemd::dropin_file { 'env.conf': unit => 'app.service', content => "[Service]\nEnvironment=A=1\n" }
systemd::service_limits { 'app.service': limits => { 'LimitNOFILE' => 8192, 'IODeviceWeight' => [{ '/dev/sda' => 10 }] } }
systemd::timer { 'job.timer': timer_content => "[Timer]\n", service_content => "[Service]\n", active => true, enable => true }
systemd::tmpfile { 'app.conf': content => 'd /run/app 0755 root root' }
systemd::network { 'eth0.network': content => "[Match]\nName=eth0\n" }
systemd::udev::rule { 'disk.rules': rules => ['ACTION=="add"'] }
