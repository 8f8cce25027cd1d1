class c(String $a = 'x', $b = "${a}y", Optional[Integer] $c = undef, $d = 4, Array[String, 1] $e = [$title]) {}
define d($a, Boolean $b = true) { return()  notify { 'never': } }
class { 'c': d => undef, a => 'z' }
d { 'x': a => undef, b => Sensitive(true).unwrap }
d { 'y': a => Sensitive('secret') }
notify { 'n': message => [{ 1 => 2 }, default, /x/, Sensitive('s'), Class['c']['b']] }
