file { '/tmp/a/': }
file { 'b': path => '/tmp/b', alias => 'bee' }
file { '/tmp/c': path => '/tmp/c' }
package { 'rpm': name => 'x' }
package { 'gem': name => 'x', provider => 'gem' }
exec { ['one', 'two']: command => '/bin/true' }
service { 's': name => 's', require => [File['/tmp/a', '/tmp/b'], [undef, File['bee']], 'Package[x]'] }
File['/tmp/b'] -> Exec['one']
notify { 'n': message => [File['b']['path'], defined(File['/tmp/b']), defined(Package['x'])] }
