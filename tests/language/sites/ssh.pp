class { 'ssh':
  storeconfigs_enabled => false,
  server_options => { 'Port' => [22, 2222], 'PermitRootLogin' => 'no', 'UseDNS' => false, 'Match User www' => { 'X11Forwarding' => 'no' } },
  client_options => { 'Host *.example.com' => { 'User' => 'deploy' } },
  users_client_options => { 'deploy' => { options => { 'HashKnownHosts' => 'yes' } } },
}
ssh::server::match_block { 'sftp': type => group, options => { 'ForceCommand' => 'internal-sftp' } }
ssh::server::host_key { 'ssh_host_rsa_key': private_key_content => 'private', public_key_content => 'public' }
