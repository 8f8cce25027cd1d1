# A page for a web server to serve.
class profile::site (Stdlib::Absolutepath $root = '/srv/site', String $heading = 'A web server') {
  file { $root:
    ensure => directory,
  }

  file { "${root}/index.html":
    content => "<h1>${heading}</h1>\n",
  }
}
