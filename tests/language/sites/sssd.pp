class { 'sssd': domains => { 'example.com' => { id_provider => ldap, cache_credentials => true } } }
