class { 'dns': forwarders => ['192.0.2.53'], acls => { office => ['192.0.2.0/24'] }, additional_options => { 'max-cache-ttl' => 60 } }
dns::zone { 'example.com': soa => 'ns.example.com', soaip => '192.0.2.1', allow_transfer => ['192.0.2.2'] }
dns::key { 'update': secret => 'c2VjcmV0' }
