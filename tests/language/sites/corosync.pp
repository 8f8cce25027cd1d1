class { 'corosync': bind_address => '192.0.2.1', unicast_addresses => ['192.0.2.1', '192.0.2.2'], cluster_name => pair, enable_secauth => false, set_votequorum => true, quorum_members => ['a', 'b'] }
corosync::service { 'pacemaker': version => '1' }
cs_property { 'stonith-enabled': value => 'false' }
