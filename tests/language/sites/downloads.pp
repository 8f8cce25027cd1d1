include archive
archive { '/tmp/app.tar.gz': source => 'https://example.com/app.tar.gz', extract => true, extract_path => '/opt', creates => '/opt/app' }
staging::deploy { 'tool.tar.gz': source => 'https://example.com/tool.tar.gz', target => '/opt', creates => '/opt/tool' }
vcsrepo { '/srv/code': ensure => latest, provider => git, source => 'https://example.com/code.git', revision => main }
