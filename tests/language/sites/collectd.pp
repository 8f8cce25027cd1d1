class { 'collectd': purge => true, recurse => true, purge_config => true, minimum_version => '5.8', manage_repo => false }
include collectd::plugin::cpu, collectd::plugin::memory, collectd::plugin::load, collectd::plugin::syslog
class { 'collectd::plugin::df': mountpoints => ['/'], fstypes => ['nfs'] }
collectd::plugin::write_graphite::carbon { 'main': graphitehost => 'metrics.example.com' }
collectd::plugin::network::server { 'hub.example.com': port => 25826 }
collectd::plugin::tail::file { 'auth': filename => '/var/log/auth.log', instance => auth, matches => [{ regex => 'Failed', dstype => 'CounterInc', type => counter, instance => failed }] }
collectd::plugin::exec::cmd { 'queue': user => nobody, group => nogroup, exec => ['/bin/queue', '-n'] }
