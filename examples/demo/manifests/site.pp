file { $scratch:
  ensure => directory,
}

node /^web\d+$/ {
  class { 'website':
    root => "${scratch}/${trusted['certname']}",
    port => $port,
  }
}
