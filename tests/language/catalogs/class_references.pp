class a { notify { 'a': } }
include a
notify { 'x': require => [Class['A'], Class[a], 'Class[a]', Stage['main'], Resource['notify', 'a']] }
'Notify[x]' -> Notify['y']
notify { 'y': before => [] , subscribe => Notify[[]], message => "${Class['a']} ${Notify['a']}" }
