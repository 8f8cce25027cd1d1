class { 'apache': default_mods => false, default_vhost => false }
apache::balancer { 'app': collect_exported => false, proxy_set => { lbmethod => bytraffic } }
apache::balancermember { 'app1': balancer_cluster => app, url => 'http://192.0.2.1:8080', options => ['ping=5'] }
apache::vhost { 'secure':
  port => 443, docroot => '/var/www/secure', ssl => true, ssl_protocol => ['all', '-SSLv3'], ip => ['192.0.2.9', '::1'],
  proxy_pass => [{ path => '/', url => 'balancer://app/', params => { timeout => 5 }, keywords => ['nocanon'] }],
  request_headers => ['set X-Forwarded-Proto https'], access_log_format => '%h %l "%r"',
}
apache::vhost { 'plain': port => 80, docroot => '/var/www/secure', redirect_status => permanent, redirect_dest => 'https://secure/' }
apache::custom_config { 'limits': content => 'LimitRequestBody 1024' }
