logrotate::rule { 'app': path => ['/var/log/a.log', '/var/log/b.log'], rotate => '5', rotate_every => week, compress => true, postrotate => 'true' }
logrotate::rule { 'busy': path => '/var/log/busy.log', rotate_every => hour, size => '100k' }
