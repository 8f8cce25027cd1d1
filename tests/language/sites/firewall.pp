include firewall
resources { 'firewall': purge => true }
Firewall { proto => tcp, action => accept }
firewall { '100 web': dport => [80, 443]; '999 rest': action => drop }
firewallchain { 'INPUT:filter:IPv4': ensure => present, policy => drop }
