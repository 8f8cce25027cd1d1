concat { '/etc/motd': owner => root, group => 0, mode => '0644', warn => true, ensure_newline => true }
['b', 'a'].each |$index, $word| {
  concat::fragment { "motd ${word}": target => '/etc/motd', content => $word, order => $index }
}
concat::fragment { 'local': target => '/etc/motd', source => ['/etc/motd.local', '/dev/null'], order => '99' }
concat { 'settings': path => '/etc/app.json', format => 'json-pretty', order => numeric, force => true }
concat::fragment { 'one': target => 'settings', content => to_json({ 'a' => [1, 2.5, undef] }) }
concat { '/etc/old.conf': ensure => absent }
