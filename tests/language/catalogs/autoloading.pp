sample::site { 'a': }
class { 'sample': switch => 'off' }
sample_thing { 'x': key => 'x', anything => 1 }
