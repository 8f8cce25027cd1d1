class demo {
  $word = 'here'
  $values = [1, 1.0, 1e30, true, undef, default, /a.b/, Integer[1, 2], File['/a'], { 1 => 2, [1] => {} },
    { '__orch__' => ['default'] }, SemVer('1.2.3'), Binary('/w=='), Timespan(3), "é\n\u{1F600}"]
  notify {
    'text': message => [rubyish::pick_apart('a'), rubyish::pick_apart('a', 2)];
    'tree': message => rubyish::pick_apart([1, [2, [3]]], undef, 'x');
    'block': message => rubyish::pick_apart({ 'a' => 1 }) |$k, $v| { rubyish::pick_apart($k, $v) };
    'pair': message => rubyish::pick_apart({ 'a' => 1 }) |$pair| { $pair };
    'secret': message => rubyish::pick_apart(Sensitive('abc')).unwrap;
    'local': message => rubyish::local('word');
    'same': message => $values.map |$value| { rubyish::same($value) == $value };
    'old': message => rubyish_old(undef, [undef], /x/, 1);
  }
}
include demo
