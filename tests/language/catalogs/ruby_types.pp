rubyish_port {
  '53/tcp': ensure => present, in_limit => 3;
  '53/udp': force => true;
  '54/': ;
  'ssh': protocol => 'tcp';
}
