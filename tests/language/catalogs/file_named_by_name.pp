file { 'a': name => '/tmp/a' }
exec { 'e': name => '/bin/true' }
notify { 'n': name => 'other', require => Notify['other'] }
