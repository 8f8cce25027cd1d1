class vars { $p = 1 $q = 2 }
include vars
[$a, [$b, $c]] = [1, [2, 3]]
[$d, $e] = { d => 4, e => 5, f => 6 }
[$p, $q] = Class['vars']
$x = $y = if $a == 2 { 'no' } elsif $a == 1 { 'yes' } else { 'never' }
$z = unless $a { 1 }
$w = case [1, 'x'] { default: { 'd' } [Integer, /y/], *[[1, default]]: { 'hit' } }
notify { 'x': message => [$a, $b, $c, $d, $e, $p, $q, $x, $y, $z, $w] }
