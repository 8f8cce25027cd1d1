type Port = Integer[0, 65535]

$results = [
  Integer('0x1F'),
  Integer('010'),
  Integer('010', 10),
  Integer('-0b11'),
  Integer('- 5'),
  Integer(3.9),
  Integer(true),
  Integer('-5', 10, true),
  Integer({'from' => '11', 'radix' => 2}),

  Integer('09', 10),

  Float('1.5'),
  Float('1e3'),
  Float(2),
  Float('0x10'),
  Float('010'),
  Numeric('010'),
  Numeric('1.50'),
  Numeric('-3', true),
  Numeric(true),

  Boolean('Yes'),
  Boolean('n'),
  Boolean(0),
  Boolean(0.5),
  Optional[Integer]('1'),
  Port('80'),
  '5'.convert_to(Integer),

  Array({'a' => 1}),
  Array('ab'),
  Array(3),
  Array('a', true),
  Array(undef, true),
  Array({'a' => 1}, true),
  Array(Integer[2, 4]),
  Array(Binary('YWI=')),

  Hash([[1, 2]]),
  Hash(['a', 1, 'b', 2]),
  Hash([]),
  Hash([[['a', 'b'], 1], [['a', 'c'], [2]]], 'hash_tree'),
  Hash([[['a'], [1]]], 'tree'),

  String(1.5),
  String(1e20),
  String(undef),
  String([1, 'a', undef, 1.5, true, /x/, default, Integer]),
  String({'a' => {'b' => ["it's", "x\n"]}}),
  String(/a\/b/),
  String(File['a']),

  String(255, '%#x'),
  String(5, '%05d'),
  String(5, '%-5d'),
  String(5, '%+b'),
  String(-5, '%x'),
  String(65, '%c'),
  String(5, '%.2f'),
  String(5, '%#s'),
  String(5, '%p'),
  String(1.5, '%d'),
  String(1.5, '%s'),
  String(1.5, '%e'),

  String('ab cd', '%C'),
  String('a::b', '%C'),
  String('a', '%p'),
  String('a', '%#p'),
  String(' a ', '%t'),
  String('abc', '%5.2s'),
  String('a', '%#u'),
  String(true, '%Y'),
  String(false, '%#t'),
  String(true, '%d'),
  String(undef, '%p'),
  String(undef, '%#n'),

  String([1, [2, 3], {'a' => 1}], '%(a'),
  String([1, 2], '% a'),
  String({'a' => 1}, '%a'),
  String({'a' => [1]}, '%[h'),

  String({'a' => [1, {'b' => 2}], 'c' => {'d' => {}}}, '%#h'),

  String([1, [2, [3]], 4, {'a' => 1}], '%#a'),

  String({'a' => [1, {'b' => 2}, [3]], 'c' => {'d' => 1}}, {Hash => '%#h', Array => '%#a'}),

  String([1, 'a', [2]], {Array => {'format' => '%<a', 'separator' => ';', 'string_formats' => {Integer => '%#x', String => '%u'}}}),

  String([1, 'a'], {Array => {'format' => '%a', 'string_formats' => {Integer => '%#x'}}}),

  String(Sensitive('a')),
  String([Sensitive('a')]),
  String(Binary('YQ=='), '%s'),
  String([Binary('YQ==')]),
  String(Deferred('f', [1, 'a'])),
  String([URI('http://a/')]),

  String(Timestamp(0)),
  String(Timespan(90)),
  String(SemVer('1.2.3')),

  1.0,
  1e15,
  1e16,
  0.0001,
  0.00001,
  1.5e300,
  Sensitive('a'),
  Deferred('f', ['a']),
  Binary('YQ=='),
  /a\/b/,
  default,
  [1].reverse_each,

  Binary('a', '%s'),
  Binary([97, 255]),
  Binary('YQ', '%b'),
  Regexp('a.b', true),
  Regexp('a/b'),
  Type('Hash[String, Integer[1]]'),
  Sensitive(Sensitive('a')).unwrap,

  Timestamp('2020-02-03'),
  Timestamp('2020-02-03T04:05:06.5 CET'),
  Timestamp('2020-02-03 04:05:06'),
  Timestamp(1.5),
  Timestamp('3 Feb 2020', '%d %b %Y'),
  Timestamp('2020-02-03', '%F', '+02:00'),
  Timestamp('2020-02-03T04:05:06Z'),

  Timestamp('2020-02-03T14:05:06.123456789').strftime('%a %A %b %B %c|%C %d %-d %e %D %F %H %I %j %k %l %L %3N %m %M %p %P %s %S %u %U %V %w %y %z %:z %Z %^a %10B %_m %% %v'),

  Timestamp(0).strftime('%F %T %z %Z', 'EST'),
  Timestamp(100) - Timestamp(40),
  Timestamp(0) + Timespan(60),
  Timestamp(1) < Timestamp(2),
  Integer(Timestamp(5)),
  Timespan(60) * 2,
  Timespan(60) > 30,

  Timespan(90061),
  Timespan(1.5),
  Timespan('1-02:03:04'),
  Timespan('03:04.5'),
  Timespan(1, 2, 3, 4),
  Timespan({'hours' => 2}),
  Timespan(90061).strftime('%H:%M:%S'),
  Timespan(1.5).strftime('%S.%L'),
  Timespan(-5),

  SemVer('1.2.3-rc.1+b'),
  SemVer(1, 2, 3),
  SemVer('1.0.0-rc.2') < SemVer('1.0.0-rc.10'),
  SemVer('1.0.0-a') < SemVer('1.0.0'),
  SemVerRange('>=1.0.0 <2.0.0'),

  ['1.x', '~1.2', '~1.2.3', '^1.2.3', '^0.1.2', '>1.2', '<=1.2', '1.0.0 - 1.2.5', '>= 1.2.4 < 2', '0.1.5 || 2.x', '*'].map |$r| { ['0.1.5', '1.2.3', '1.2.9', '1.3.0', '2.0.0', '1.3.0-rc'].filter |$v| { SemVer($v) =~ SemVerRange($r) } },

  URI('HTTP://u@a:80/b?c#d'),
  URI('mailto:a@b'),
  URI({'scheme' => 'https', 'host' => 'a', 'path' => '/b'}),
  URI('file:///a'),

  sprintf('%5s|%-5s|%05d|%+d|% d|%x|%#o|%#b|%e|%.2f|%g|%c|%%|%5.2s|%p|%a', 'a', 'b', 42, 1, 1, 255, 8, 5, 1234.5, 2.675, 1e10, 65, 'abc', 'q', 1.5),

  sprintf('%d %d %d %o %f %s %s %s %p', '0x1f', '010', 3.9, '0644', '1.5', [1, 'a', undef], {'a' => 1}, undef, undef),

  sprintf('%2$s %1$s', 'a', 'b'),
  sprintf('%<a>5d %{b} %-4<b>s|', {'a' => 1, 'b' => 'x'}),
  sprintf('%*d', 4, 1),
  sprintf('%x %08b %#x %o %.3d', -255, -5, -1, -8, 4),

  [5.015, 5.025, 5.035, 0.5, 1.5, 2.5, 0.125, 1.005, 0.285, 1234.565, -0.001, 0.045].map |$f| { sprintf('%.2f %.0f', $f, $f) },

  URI('https://u@a.example:8/b?c#d').then |$u| { [$u.scheme, $u.userinfo, $u.host, $u.port, $u.path, $u.query, $u.fragment, $u.opaque] },

  Deferred('f', [1]).name,
  Deferred('f', [1]).arguments,
]

$results.each |$index, $result| {
  notify { "result ${index}": message => [$result =~ String, "${result}"] }
}
