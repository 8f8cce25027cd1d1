# A page for a web server to serve.
class profile::site (Stdlib::Absolutepath $root = '/srv/site', String $title = 'A web server') {
  file { $root:
    ensure => directory,
  }

  file { "${root}/index.html":
    content => "<h1>${title}</h1>\n",
  }
}
