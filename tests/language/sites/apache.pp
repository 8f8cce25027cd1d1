class { 'apache': default_vhost => false, mpm_module => prefork, server_tokens => 'Prod' }
include apache::mod::php, apache::mod::status, apache::mod::headers
apache::vhost { 'www.example.com':
  port => 80, docroot => '/var/www/site', serveraliases => ['example.com'], override => ['All'],
  aliases => [{ alias => '/img', path => '/srv/img' }], setenv => ['A b'], headers => ['set X-A b'],
  directories => [{ path => '/var/www/site', options => ['Indexes'], require => 'all granted' },
    { path => '/admin', provider => location, auth_type => 'Basic', auth_name => 'Staff', auth_require => 'valid-user' }],
  rewrites => [{ comment => 'old', rewrite_cond => ['%{HTTPS} off'], rewrite_rule => ['(.*) https://%{HTTP_HOST}$1'] }],
  error_documents => [{ error_code => '503', document => '/down' }],
}
