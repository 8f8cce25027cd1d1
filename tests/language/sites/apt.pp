if $facts['os']['family'] == 'Debian' {
  class { 'apt':
    update => { frequency => always, tries => 3 }, purge => { 'sources.list.d' => true },
    proxy => { host => 'proxy.example.com', port => 3128 },
    auth_conf_entries => [{ machine => 'apt.example.com', login => 'reader', password => 'secret' }],
  }
  apt::source { 'vendor':
    location => 'https://apt.example.com', repos => 'main contrib', architecture => amd64, pin => 900,
    keyring => '/usr/share/keyrings/vendor.gpg', include => { src => true },
  }
  apt::pin { 'nginx': packages => ['nginx', 'nginx-*'], version => '1.22*', priority => 1001 }
  apt::conf { 'recommends': content => 'APT::Install-Recommends "0";', priority => 10 }
  apt::mark { 'vim': setting => hold }
}
