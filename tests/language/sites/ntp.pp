class { 'ntp':
  servers => ['0.pool.example.com', '1.pool.example.com'], preferred_servers => ['0.pool.example.com'],
  restrict => ['127.0.0.1', 'default kod nomodify'], interfaces => ['lo'], iburst_enable => true,
  keys_enable => true, keys => ['1 M secret'], keys_trusted => [1], tinker => true, panic => 0,
  logfile => '/var/log/ntp.log', udlc => true, tos => true,
}
