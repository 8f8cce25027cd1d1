class { 'rsync::server': use_xinetd => true, address => '192.0.2.1' }
rsync::server::module { 'repo': path => '/srv/repo', hosts_allow => ['192.0.2.0/24'], auth_users => ['a', 'b'], exclude => ['tmp'] }
rsync::get { '/srv/mirror': source => 'rsync://example.com/a', purge => true, exclude => ['x', 'y'] }
rsync::put { 'example.com:/srv/copy': source => '/srv/repo', user => deploy }
