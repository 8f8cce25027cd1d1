class { 'postgresql::globals': version => '13', encoding => 'UTF-8', locale => 'C.UTF-8' }
class { 'postgresql::server': listen_addresses => '*', postgres_password => 'secret', ipv4acls => ['host all all 192.0.2.0/24 md5'] }
include postgresql::server::contrib, postgresql::lib::devel
postgresql::server::db { 'shop': user => shop, password => postgresql::postgresql_password('shop', 'secret') }
postgresql::server::role { 'reader': password_hash => 'plain', connection_limit => '5' }
postgresql::server::grant { 'read': db => shop, role => reader, privilege => 'SELECT', object_type => 'ALL TABLES IN SCHEMA', object_name => public }
postgresql::server::pg_hba_rule { 'app': type => host, database => shop, user => shop, address => '192.0.2.0/24', auth_method => md5 }
postgresql::server::config_entry { 'work_mem': value => '8MB' }
postgresql::server::extension { 'pg_trgm': database => shop }
postgresql::server::schema { 'audit': db => shop, owner => shop }
postgresql::server::tablespace { 'fast': location => '/srv/fast' }
