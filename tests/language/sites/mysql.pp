class { 'mysql::server':
  root_password => 'secret', remove_default_accounts => true, restart => true,
  override_options => { mysqld => { max_connections => 500, 'skip-name-resolve' => true, 'replicate-do-db' => ['a', 'b'] } },
}
mysql::db { 'shop': user => shop, password => 'secret', grant => ['SELECT', 'UPDATE'], sql => '/srv/shop.sql' }
class { 'mysql::server::backup': backupuser => backup, backuppassword => 'secret', backupdir => '/srv/backup', time => ['3', '5'] }
