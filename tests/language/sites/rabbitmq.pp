class { 'rabbitmq': delete_guest_user => true, config_cluster => true, cluster_nodes => ['a', 'b'], erlang_cookie => 'secret', environment_variables => { 'A' => 'b' }, config_variables => { hipe_compile => false } }
rabbitmq_vhost { 'shop': ensure => present }
rabbitmq_user { 'shop': password => 'secret', admin => true }
