# The application's settings, on Linux or Windows.
class webapp (String[1] $root, String[1] $version, Integer[1, 65535] $port) {
  file { $root: ensure => directory }
  file { "${root}/app.conf":
    content => epp('webapp/app.conf.epp', { version => $version, port => $port }),
  }
}
