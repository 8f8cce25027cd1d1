include sysctl::base
sysctl::value { 'vm.swappiness': value => 10; 'net.ipv4.tcp_rmem': value => '4096 87380  16777216' }
