include openssl
openssl::certificate::x509 { 'www': country => 'CH', organization => 'Example', commonname => $facts['fqdn'], altnames => ['a.example.com'] }
openssl::export::pkcs12 { 'www': basedir => '/etc/ssl', pkey => '/etc/ssl/www.key', cert => '/etc/ssl/www.crt' }
