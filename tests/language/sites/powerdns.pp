include powerdns
powerdns::config { 'cache-ttl': value => 20 }
