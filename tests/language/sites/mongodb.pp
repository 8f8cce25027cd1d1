class { 'mongodb::server': port => 27018, bind_ip => ['127.0.0.1'], verbose => true }
include mongodb::client
mongodb::db { 'shop': user => shop, password => 'secret' }
