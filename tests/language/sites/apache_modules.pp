include apache
include apache::mod::security, apache::mod::ssl, apache::mod::wsgi, apache::mod::remoteip, apache::mod::info
include apache::mod::fcgid, apache::mod::ldap, apache::mod::userdir
apache::vhost { 'api':
  port => 8080, docroot => '/srv/api', wsgi_daemon_process => api, wsgi_process_group => api,
  wsgi_daemon_process_options => { processes => 2 }, wsgi_script_aliases => { '/' => '/srv/api/app.wsgi' },
}
