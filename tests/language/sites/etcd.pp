class { 'etcd': listen_client_urls => 'http://0.0.0.0:2379', initial_cluster => ['a=http://a:2380', 'b=http://b:2380'] }
