class a {}
class b {}
include [a], b
notice { a => 1 }
notice 'x', 'y'; notice('z')
$f = [1, 2]
  .map |$x| { $x + 1 }
  .filter |$x| { $x > 2 }
$g = $f[0] ? { 3 => { 'k' => 1 }, default => {} }['k']
notify { 'x': message => [$f, $g, Integer('3'), Array[Integer].new([1]), type(1, 'generalized') == Integer] }
