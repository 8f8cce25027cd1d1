type Port = Integer[1, 65535]
type Tree = Array[Variant[Port, Tree]]
function fib(Integer $n) >> Integer { if $n < 2 { return($n) } fib($n - 1) + fib($n - 2) }
function rest($a, $b = $a, String *$more) { [$a, $b, $more, $top] }
function first_even($list) { $list.each |$x| { if $x % 2 == 0 { return $x } } 'none' }
function depth($n) { if $n == 0 { 0 } else { 1 + depth($n - 1) } }
$top = 't'
notify { 'x': message => [
  fib(10), rest(1), rest(1, 2, 'a', 'b'), first_even([1, 4, 6]), depth(100), [1, [2]] =~ Tree, 0 =~ Port,
  [1, 2, 3].map |$x| { if $x == 2 { next('two') } $x }, [1, 2, 3].map |$x| { if $x == 2 { break() } $x },
  call('fib', 5), getvar('facts.os.family'), getvar('nope', 'd'), sample::double(2), 'on' =~ Sample::Switch,
] }
