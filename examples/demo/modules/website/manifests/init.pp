# A small site whose "server" is reloaded whenever its configuration changes.
class website (
  String[1]            $root,
  Integer[1024, 65535] $port,
  Array[String[1]]     $pages = ['about', 'contact'],
) {
  file { [$root, "${root}/htdocs"]:
    ensure => directory,
  }

  file { "${root}/htdocs/index.html":
    source => 'puppet:///modules/website/index.html',
  }

  $pages.each |$page| {
    file { "${root}/htdocs/${page}.html":
      content => "<h1>${page.capitalize}</h1>\n",
    }
  }

  file { "${root}/server.conf":
    content => epp('website/server.conf.epp', { 'root' => $root, 'port' => $port }),
    mode    => '0640',
  }
  ~> exec { 'reload the server':
    command     => 'date >> reloads.log',
    cwd         => $root,
    path        => ['/usr/bin', '/bin'],
    refreshonly => true,
  }
}
