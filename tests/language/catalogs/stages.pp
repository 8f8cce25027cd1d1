stage { 'first': before => Stage['main'] }
class early { include helper  contain inner  notify { 'early': } }
class helper { notify { 'helper': } }
class inner { notify { 'inner': } }
class late { require helper, inner }
class { 'early': stage => 'first' }
class { 'late': stage => 'main', require => Class['early'] }
