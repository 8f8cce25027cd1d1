class { 'mysql::client': bindings_enable => false }
class { 'mysql::bindings': python_enable => true, perl_enable => true }
