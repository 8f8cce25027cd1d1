notify { 'a': require => Service[undef] }

notify { 'v': message => [String(Service[undef]), String(Service[[]])] }

notify { 'v': message => [Service['a', undef]] }

create_resources('notify', {1 => {}})

create_resources('notify', {1.5 => {}, true => {}})

$x = @(E:yaml)
a: [
E
notify { $x: }

notify { 'v': message => [$settings::environment, $settings::strict, $settings::noop, $settings::certname, $settings::server, $settings::ordering, $settings::tasks] }

notify { 'v': message => [URI('http://a/b/c') + 'x', URI('http://a/b/c') + URI('../y?z')] }

notify { 'v': message => [[1,2].map |*$x| { $x }, {a=>1}.map |*$x| { $x }] }

notify { 'v': message => [[1,2].filter |*$x| { $x == [1] }, [1,2].reduce |*$x| { $x }, [3].any |*$x| { $x == [3] }] }

@@notify { 'a': } Notify <<| |>>

@@notify { 'a': } Notify <| |>

@@notify { 'a': } realize Notify['a']

define d { notify { "i$title": } } @@d { 'a': } notify { 'b': }

@@notify { 'a': } notify { 'b': require => Notify['a'] }

notify { 'b': } Notify <<| |>> -> Notify['b']

notify { 'v': message => ["${[1,'a',undef,{a=>[]},/x/,default,Integer]}"] }

$h = {a=>{b=>[1,2]}} notify { "${h[a][b][-1]} $h[a] ${h['a'].keys.length} ${ h }": }

notify { 'v': message => [sprintf('%-5s|%05.1f|%x|%b|%e|%%|%+d|%c', 'a', 2.55, 255, 5, 12345.678, 3, 65), sprintf('%<a>d %{b}', {a=>1,b=>2})] }

notify { 'v': message => [split('a,b,,',','), split('abc',''), split(' a  b',' '), split('a1b',/(\d)/)] }

notify { 'v': message => [versioncmp('1.0a','1.0'), versioncmp('1.02','1.1'), versioncmp('1.0','1.0.0',true), versioncmp('1-2','1.2')] }

notify { 'v': message => [fqdn_rand(100), fqdn_rand(1000000,'a'), fqdn_rand('30','x',true), fqdn_rand(10000000000000)] }

notify { 'v': message => [String(255,'%#x'), String([1,2],'%(a'), String('a','%p'), String(1.5,'%d'), String({a=>1},{Hash=>{format=>'%#h'}})] }

notify { 'v': message => [Array('abc'), Array({a=>1}), Array(1,true), Hash([1,2,3,4]), Array(3), Tuple[Integer]([1])] }

notify { 'v': message => [Timestamp('2020-02-29T10:00:00Z') + Timespan({days=>1}), Timespan('1-02:03:04').strftime('%H'), Timestamp(0).strftime('%j %U %a')] }

notify { 'v': message => [SemVer('1.2.3-rc1') < SemVer('1.2.3'), SemVer('1.5.0') =~ SemVerRange('^1.2'), String(SemVerRange('1.x'))] }

notify { 'v': message => [Binary('YWJj'), String(Binary('abc','%s'),'%s'), Binary([1,2]).length] }

notify { 'v': message => [Integer[1,5] < Numeric, Optional[String] >= Undef, Array[Data] <= Data, Struct[{a=>Integer}] < Hash, Enum[a] == Enum[a,a], Callable[1,1] < Callable] }

notify { 'v': message => [[1,2,3,4,5].slice(2), 'abc'.reverse_each.map |$c| {$c}, Integer[1,9].step(4).map |$i| {$i}, 3.map |$i,$v| {$i+$v}] }

notify { 'v': message => [[1,[2,[3]]].tree_each.map |$x| {$x}, [1,2,3].group_by |$x| {$x%2}, {a=>1,b=>2}.partition |$k,$v| {$v>1}] }

notify { 'v': message => [[1,2,3].index(2), 'hello'.index(/l+/), {a=>1}.index |$v| {$v==1}, 'aAbb'.unique, {a=>1,b=>1}.unique] }

notify { 'v': message => [get({a=>[{'b.c'=>1}]},'a.0."b.c"'), getvar('facts.os.family'), dig({a=>undef},a,b), undef.lest || {2}, 1.then |$x| {$x+1}] }

notify { 'v': message => [max('a','B'), min(1,2.0), max([1],[2]), max('10',9), abs(-2), round(2.5), ceiling(-1.2), floor('1.5'), compare('a','B')] }

notify { 'v': message => [camelcase('a_b_c'), capitalize(['ab','cD']), chomp("a\r\n"), chop('ab'), upcase({a=>b}), strip("\0a \0"), size('é')] }

notify { 'v': message => [sort('cba'), sort([b,'A',a]), [1,3,2].sort |$a,$b| {compare($b,$a)}, flatten(1,[[2]]), join([1,[2,undef]],','), empty(0)] }

notify { 'v': message => [md5('a'), sha1('a'), sha256('a'), digest('a'), assert_type(String,1) |$e,$a| {"$a"}, call('join',[1,2]), convert_to('1',Integer)] }

class a($x=1,$y=$x+1) { notify { "$x$y": } } class { 'a': x => undef }

class a { $v=1 file { '/a': mode=>'1', tag=>x } } class b inherits a { File['/a'] { mode=>undef, tag+>y } notify { "$v $b::v": } } include b

define d { notify { $title: } } D { noop => true } d { 'a': tag=>['X::y'], schedule=>'s', loglevel=>info }

stage { 'pre': before => Stage[main] } class a { include b contain c } class b {} class c {} class { 'a': stage => pre }

node /^(\w+)\./ { notify { "$1": } } node default { }

node default { $x = 1 include a } class a { notify { "$x $::x": } }

@notify { ['a','b']: tag=>t } Notify <| tag == t and title != 'b' |> { message => 'm' }

file { default: mode=>'1'; '/a': ; '/b': mode=>undef, * => {owner=>r}; }

notify { 'a':; 'b':; 'c': } Notify[a] <~ Notify[b] <- Notify[c] Notify[a,b] -> [] -> Notify[c]

function f(Integer *$r) >> Array { return($r) } notify { 'a': message => [f(), f(1,2), f(*[3])] }

function f { [1,2].each |$x| { if $x==2 { return($x) } } 0 } notify { 'a': message => f() }

notify { 'v': message => [[1,2,3].map |$x| { if $x==2 { next() } if $x==3 { break() } $x }] }

notify { 'v': message => [case [1,'a'] { [Integer,/A/]: {1} [default,'A']: {2} }, {a=>1,b=>2} ? { {a=>1} => y, default => n }] }

if 'ab' =~ /(a)(b)/ { if 'c' =~ /(c)/ { notify { "$1$2": } } notify { "x$1": } } notify { "y$1": }

notify { 'v': message => ["a\nb" =~ /^b$/, "a\n" =~ /a\z/, 'f' =~ /\h/, 'é' =~ /\w/, 'é' =~ /[[:alpha:]]/, "a\nb" =~ /(?m)a.b/, 'b' =~ /[a-c&&[^b]]/, 'A' =~ /\p{Upper}/] }

notify { 'a': message => Sensitive({a=>Sensitive(1)}) } notify { "${Sensitive(1)}": }

notify { 'v': message => [Deferred('join',[[Deferred('f'),Sensitive('x')]]), Deferred('f',[1]).name, Deferred('f') =~ Deferred] }

notify { 'v': message => [inline_epp('<%- |$a, $b=2| -%> <%= $a %><%# c %><%% <%= $b -%> x',{a=>[1]})] }

[$a,[$b,$c]] = [1,[2,3]] $d = $e = 4 notify { "$a$b$c$d$e": }

notify { 'v': message => [Error('m','k').message, Error('m') =~ Error] }

type T = Variant[Integer, Array[T]] notify { 'a': message => [[[1]] =~ T, "${T}", String(T,'%p')] }

notify { 'v': message => ['abc'[1,-1], 'abc'[5], [1,2,3][-5,3], [1,2][2,1], {a=>1}[a,b], 'abc'[-1]] }

notify { 'v': message => [[1,2]-1, [1]+{a=>1}, {a=>1}-a, [[1]]-[[1]], ['A']-['a'], [1]<<[2], 1<<-1] }

Resource['notify'] { 'a': } Resource[Notify,'a'] { message => 1 }

notify { 'a': message => 'x' } notify { 'b': message => Notify[a][message] }

class a { tag 'q' notify { "${tagged(q)} ${tagged(a)}": } } include a

notify { 'v': message => [defined(File), defined('file'), defined('$x'), defined(Class['zz']), defined('$facts'), defined('')] }

notify { 'a': message => { 1=>2, [a]=>3, undef=>4 } }

notify { 'a': message => {'__ptype'=>'x'} }

notify { 'v': message => [range('a','e',2), range('01','03'), range(1,3), zip([1,2],[3]), prefix({a=>1},'x'), values_at([1,2,3],['0-1']), member([1,2],[2])] }

notify { 'v': message => [to_yaml({a=>[1,{b=>undef}],'c'=>"x\ny",d=>'1',e=>'yes'}), to_json_pretty({a=>[],b=>{}}), parseyaml('a: 0o7')] }

notify { 'v': message => [to_toml({a=>1,b=>{c=>'x',d=>[1,2]},e=>[{f=>true},{f=>false}]})] }

notify { 'v': message => [fqdn_rand_string(8), fqdn_rotate([1,2,3,4]), seeded_rand(100,'a'), seeded_rand_string(6,'s'), fqdn_uuid('a.b')] }

notify { 'v': message => [stdlib::ip_in_range('10.0.0.1','10.0.0.0/8'), enclose_ipv6(['::1']), has_interface_with('lo'), stdlib::ensure(present,'service'), stdlib::start_with('ab',[a])] }

validate_re('a',['^a']) validate_integer('3',5,1) validate_slength('ab',3) validate_ip_address('::1') validate_legacy(String,'validate_string','a') notify { 'a': }

notify { 'v': message => [sprintf_hash('%<a>s',{a=>1}), stdlib::xml_encode('<"'), batch_escape('a b'), powershell_escape('a b'), parsepson('[1]')] }

notify { 'v': message => [is_a(1,Integer), is_function_available('join'), is_email_address('a@b.c'), is_absolute_path('C:/a'), is_float('1.0'), is_numeric('0x1')] }

ensure_packages(['a'],{ensure=>present}) ensure_resource('user',['u'],{}) notify { 'a': message=>getparam(Package[a],ensure) }

class a::b {} class a { class c { notify { $name: } } } include '::A::B', a::c

notify { 'a': name => 'b' } notify { 'c': require => Notify['b'] }

file { '/a/': } file { 'x': path=>'/b', require=>File['/a'] }

notify { 'v': message => ["\u00e9\u{1F600}\q\$\s", 'a\b\\c\'', "$", "${'a'}$$a"] }

$x = @("E"/L)
  a \
  b ${1+1}\n
 c
  |- E
notify { $x: }

notify { 'v': message => [$trusted[certname], $server_facts[environment], $module_name, $title, $caller_module_name] }

notify { 'v': message => [with(1,2) |$a,$b=3,*$c| { [$a,$b,$c] }, [[1,2]].map |$a| {$a}, [[1,2]].each |$a,$b| {}] }

notify { 'v': message => [module_directory('nope'), find_file('/nope'), find_template('a/b'), unwrap('a'), new(String,1), strftime(Timestamp(1),'%s')] }

class a { notify { 'a': } } class b { require a notify { 'b': } } include b Class[a] ~> Class[b]

class p { $x = {a=>1} } class a($y = $p::x) inherits p { notify { 'a': message=>$y } } class { 'a': }

define d(Optional[String] $p = 'x') { notify { $title: message=>$p } } D { p=>'d' } d { 'a':; 'b': p=>undef }

define d($p=1) { notify { $title: message=>$p } } d { 'a': } D <| |> { p=>2 }

define d { @notify { "v$title": tag=>$title } } d { ['a','b']: } Notify <| tag == 'b' |>

define d { include c } class c { notify { 'c': } } d { 'a': tag=>'t', require=>Notify[z] } notify { 'z': }

@user { 'a': groups=>['x','y'] } User <| groups == 'x' |> { groups +> 'z' }

@package { 'a': } @package { 'b': } realize(Package['a','b']) Package <| |> -> notify { 'n': }

Exec { path=>'/bin' } class a { Exec { cwd=>'/' } exec { 'x': } } include a exec { 'y': path=>undef }

notify { [['a'],['b',['c']]]: } notify { []: }

$r = notify { 'a': } notify { 'b': require=>$r, message=>"$r" }

notify { 'a': before=>[Notify[b],[Notify[c]]] } notify { [b,c]: subscribe=>'Notify[a]' }

notify { 'a': alias=>'z' } Notify['z'] -> notify { 'b': }

class a { notify { 'a': } } class { 'a': noop=>true, tag=>[x,y] }

stage { 'l': require=>Stage['main'] } class a { d { 'x': } } define d { include b } class b {} class { a: stage=>l }

node 'deb01.example.test', 'x' { notify { $name: } } node /deb/ { }

node deb01 { notify { 'short': } } node default { notify { 'd': } }

node /DEB/ { } node /e.+t$/ { $v = $0 notify { $v: } }

class a { return() notify { 'a': } } include a

define d { if $title == a { next() } notify { $title: } } d { [a,b]: }

function a::f($x, $y = $x * 2) { $y } notify { 'a': message=>2.a::f }

function fib($n) { if $n < 2 { $n } else { fib($n-1)+fib($n-2) } } notify { "${fib(10)}": }

$x = 1 function f { $x } class a { $x = 2 notify { "${f()}": } } include a

notify { 'v': message => [case 5 { Integer[1,3], 4: {a} *[5,6]: {b} }, case 'X' { 'x': {1} }, case undef { '': {1} Undef: {2} }, case 1 { '1': {a} default: {b} }] }

notify { 'v': message => ['abc' ? { /(?<f>a)(b)/ => "$1|$2", default => 0 }, 1.0 ? { 1 => a, default => b }] }

notify { 'v': message => [/b/ in ['abc',1], Integer in ['a',1], 'B' in 'abc', 1 in '1', undef in [undef], [1] in [[1]], /a/ in {a=>1}] }

notify { 'v': message => ['1' + 1, '0x10' * 1, '1.5' + '1', -'3'] }

notify { 'v': message => [true and 'false', !'', ![] or false, 1 == 1 and 2 > 1] }

notify { 'v': message => [7/2.0, 1/3.0, 100000000000000000.0, 1.23456789012345e15, 2 * 0.1, 6 >> 1] }

$f = 1e16 $g = 0.0001 $h = 1e-7 notify { "$f $g $h ${[$f]} ${String($h)}": }

$a = [1,2] notify { "${a.map |$x| { "<${x}>" }.join('-')} ${$a[0] + 1} ${a[0]}${if true {'y'}}": }

$x = @(A) $y = @("B"/t$)
 a\t
 | A
  \$x\t${x}\n
  |-B
notify { 'a': message=>[$x,$y] }

notify { 'v': message => [inline_epp("<% [1,2].each |\$i| { -%>\n  <%- if \$i > 1 { -%>\n<%= \$i %>\n<% } } -%>\n"), inline_epp('<%= undef %>|<%= [undef] %>|%%>')] }

$v = 1 [2].each |$w| { notify { inline_epp('<%= $v %><%= $w %>'): } notify { inline_epp('x<%= $v %><%= $w %>',{}): } }

notify { 'v': message => [String(10,'%5.2f'), String(-5,'%b'), String(3.14159,'%.2e'), String(true,'%y'), String(undef,'%p'), String('ab','%-5s'), String('a b','%C'), String(8,'%#o')] }

notify { 'v': message => [String([1,[2,'a']],'%#a'), String({a=>[1]},'%p'), String([1,'a'],{Array=>{format=>'%[a',separator=>';',string_formats=>{Integer=>'%x'}}}), String(default), String(/a/,'%s')] }

notify { 'v': message => [Integer('  1')] }

notify { 'v': message => [Integer('010'), Integer('+ 5'), Integer(true), Float('0x10'), Float(1), Numeric('1.0'), Boolean(0), Boolean('n')] }

notify { 'v': message => [Timestamp('01/02/2020','%d/%m/%Y').strftime('%-d %B %y %e %I%p %z %L'), Timestamp(0).strftime('%F %T %Z','+02:00')] }

notify { 'v': message => [URI('https://u@h:8/p?q#f').host, URI('a:b').opaque, URI('http://h') =~ URI['http://h'], String(URI({scheme=>http,host=>h,path=>'/'}))] }

notify { 'v': message => [{a=>1} =~ Struct[{a=>Integer,b=>Optional[String]}], [1,'a','b'] =~ Tuple[Integer,String,1,5], 'A' =~ Enum[a,true], {} =~ Hash[1,2], '' =~ Pattern, undef =~ Variant] }

notify { 'v': message => [[1,2,3].reduce(10) |$m,$v| { if $v==3 { break() } $m+$v }, [].reduce |$a,$b| {1}, {a=>1}.reduce([]) |$m,$p| {$m+$p}] }

notify { 'v': message => [{a=>1,b=>2}.filter |$p| {$p[1]>1}, 'abc'.filter |$c| {$c!=b}, [1,2].all |$i,$v| {$v>$i}, Enum[b,a].map |$x| {$x}] }

notify { 'v': message => [[1,2,3].slice(2) |$a,$b| { }, {a=>1,b=>2}.slice(1), 5.slice(2), Array([1,2,3].reverse_each.step(2))] }

notify { 'v': message => [[1,2].map |$a,$b=5| { [$a,$b] }, [1].map |$a,$b,$c=1| { $c }] }

notify { 'v': message => [{a=>{b=>1}}.tree_each({include_containers=>false}).map |$p,$v| {[$p,$v]}, [[1],2].tree_each({order=>breadth_first,include_root=>false}).map |$v| {$v}] }

notify { 'v': message => [get([1],'5','d'), get({a=>1},'a.b') |$e| { 'err' }, getvar('nope',3), get(undef,''), [[1]].dig(0,0)] }

notify { 'v': message => [keys({b=>1,a=>2}), values({}), length('ab'), empty(undef), empty(' '), join([]), flatten([]), lstrip([' a']), downcase('ÀB'), rstrip("a\n")] }

notify { 'v': message => [regsubst('aXb','x','-','I'), regsubst("a\nb",'a.b','\0\0','M'), regsubst('ab','(a)|(c)','[\2]'), regsubst('abc','','-','G'), regsubst('abc','b',"\\`\\'")] }

notify { 'v': message => [regsubst('ab',Regexp[/a/],'x'), 'a.b'.split('[.]'), 'a b'.split(Regexp[' ']), ''.split(','), ',a'.split(',')] }

notify { 'v': message => ['ab' =~ /\Aa(?#c)b\Z/, 'aB' =~ /a(?i)b/, 'aa' =~ /(a)\1/, 'a{' =~ /a{/, 'aa' =~ /^a{,2}$/, 'a]' =~ /[]a]+/, 'ab' =~ /a++b/, '-' =~ /[a\-z]/] }

notify { 'v': message => ['foo bar'.match(/\bb\K../), 'é'.match(/\X/), 'a'.match(Pattern[/b/,/a/]), 'ab'.match(/(?<=a)b/), "a\tb".match('[[:space:]]')] }

notify { 'v': message => [sprintf('%s %p',[1,'a'],{a=>undef}), sprintf('%08.3f|% d|%#x|%o|%10.4s|%g',3.14159,5,255,8,'abcdefg',1e10), sprintf('%2$s %1$s',a,b), sprintf('%d','12'), sprintf('%*d',4,1), sprintf('%x',-255)] }

notify { 'v': message => [versioncmp('1.10','1.9'), versioncmp('1.0-rc1','1.0'), versioncmp('a','B'), versioncmp('1_2','1.2'), versioncmp('','1')] }

notify { 'v': message => [Sensitive('a') == Sensitive('a'), Sensitive('a').unwrap |$x| {"${x}b"}, String(Sensitive(1)), [Sensitive('a')].join, empty(Sensitive(''))] }

user { 'a': password=>Sensitive('x') } file { '/a': content=>inline_epp('<%= $p %>',{p=>Sensitive('s')}) }

class a(Sensitive[String] $p) { } class { a: p=>Sensitive('x') }

class a(String $p) { notify { 'a': message=>$p } } class { a: p=>Deferred('join',[[1]]) }

file { '/a': content=>Binary('YQ=='), mode=>0644 } notify { 'b': message=>default } notify { 'c': message=>/a\/b/ }

create_resources('@notify',{a=>{},b=>{message=>undef}},{message=>d}) realize Notify[b]

class a($p) {} create_resources('class',{a=>{p=>1}})

define d { notify { "x$title": message=>[$title,$name] } } create_resources(d,{80=>{}})

notify { 'a': } Notify['a'] { message=>1 } Notify['a'] { withpath=>true }

Notify['a'] { message=>1 } notify { 'a': }

class a { notify { 'a': require=>Notify[x] } } class b inherits a { Notify[a] { require+>Notify[y] } } notify { [x,y]: } include b

class a { contain b contain b } class b { } class c { contain b } include a, c

class a { $x = 1 } notify { "[$a::x]": } include a notify { "[${a::x}] ${::a::x} ${defined('$a::x')}": }

class a { notify { "$name $title $module_name": } } class { '::a': }

include [] include([[]])

[$a,$b] = {a=>1,b=>2,c=>3} $_x = 3 notify { "$a$b$_x": }

$x = if false { 1 } $y = unless false { 2 } $z = case 1 { 2: {3} } notify { 'a': message=>[$x,$y,$z] }

notify { 'v': message => [{a=>1} + [b,2], {a=>1,b=>2} - {a=>5}, [1,2] + [[3]], [1,undef] - undef, [*{a=>1}], [*undef], [*'a']] }

notify { 'v': message => [{1=>a}[1.0], {'A'=>1}['a'], {undef=>1}[undef], {[1]=>2}[[1]], {true=>1,1=>2}] }

notify { 'v': message => ['héllo'[1,2], 'abc'[-5,3], 'abc'[1,0], [1,2,3][1,-3], [1,2,3][3,1], [][0]] }

notify { 'v': message => [$facts['os']['release']['major'], $os[family], $::kernel, $facts.dig(nope,a), $facts['networking']['fqdn'].split('\.')[0]] }

notify { 'v': message => [intersection([1,2],[2]), difference([1,2],[2]), union([1],[1,2]), reject([a,b],'a'), grep([a,b],'a'), delete_at([1,2],-1), delete_values({a=>1},1), delete_regex([ab],'a.')] }

notify { 'v': message => [suffix([1],'x'), reverse('ab'), any2array({a=>1}), hash([a,1]), bool2num('yes'), chop(''), shell_join(['a b',1]), shell_escape("a'b"), stdlib::end_with('ab','b')] }

notify { 'v': message => [to_json({a=>[1.0,undef,"é\n"]}), parsejson('{"a":1e2}'), to_python({a=>undef}), to_ruby([undef]), to_yaml([]), to_yaml('a: b'), to_yaml({1=>[[1]]})] }

notify { 'v': message => [to_toml({'a b'=>{c=>{d=>"x#{y}"}},e=>{},z=>1.5}), stdlib::str2resource('Stage[main]') =~ Any] }

validate_hash({}) validate_array([]) validate_bool(true) validate_string(undef) validate_absolute_path(['/a']) validate_numeric(1.5) deprecation('a','b') notify { 'a': }

notify { 'v': message => [is_string('1'), is_integer('01'), is_array([]), is_bool('true'), is_ip_address('1.2.3'), is_ipv6_address('::'), is_hash({})] }

notice 'a', 1 warning('x') info debug err 'b'

notify { 'v': message => [assert_type(Array[String[1]],[a]), assert_type('Integer',1), call('map',[1]) |$x| {$x}, Integer.new('5') |$x| {$x+1}, 'a'.convert_to(Array,true)] }

notify { 'v': message => [round(-2.5), abs('-3'), max([1,2]), min('a',1), ceiling(1), compare(1,2.0), compare('a','A',false), sort([2,1.5])] }

notify { 'v': message => [unique([1,1.0,'a','A']), [a,'A'].unique |$x| {$x.downcase}, index([1],2), capitalize('éa'), camelcase('a b_c'), chomp([ "a\n" ])] }

package { 'a': provider=>gem } package { 'b': name=>'a', provider=>apt }

exec { 'a': command=>'x' } exec { 'b': command=>'x' } service { 's': name=>'t' } notify { 'n': require=>Service['t'] }

schedule { 'w': range=>'1-2' } resources { 'user': purge=>true } filebucket { 'm': } tidy { '/t/': age=>'1d' }

notify { 'A b': tag=>['T', 1] } notify { 'a::B': } notify { '-x': } notify { 'é': }

notify { 'a': message=>1, } ; notify { 'b': ; } /* c */ # d

@@file { '/a': tag=>x } File <<| tag == x |>> { mode=>'1' } notify { 'n': message=>defined(File['/a']) }

class a { @notify { 'v': } } class b { realize Notify[v] } include b, a

notify { 'a': message=>'X' } Notify <| message == 'x' or title == undef |> { withpath=>true }

define d($x) {} d { 'a': x=>undef } d { 'b': x=>[undef], before=>undef, tag=>undef }

class a($l=[]) { $l.each |$i| { notify { "a$i": before=>Notify[z] } } notify { z: } } class { a: l=>[1,2] }

class a::params { $p='x' } class a(String $p=$a::params::p) inherits a::params { contain a::i, a::s Class['a::i'] ~> Class['a::s'] } class a::i { package { $a::p: } } class a::s {} include a

class a { File { mode=>'1' } include b } class b { file { '/b': } } class c inherits b { file { '/c': } } include a, c

define o($n) { i { "$title-i": n=>$n } } define i($n) { notify { $title: message=>$n } } o { [a,b]: n=>1, loglevel=>debug } notify { last: }

define d { notify { $title: } } @d { [a,b]: } D <| title == a |> ~> notify { z: }

define d { Notify <| title == $title |> { message=>$title } } notify { [a,b]: } d { a: }

file { '/a': owner=>x } File <| owner == x |> { owner=>y } File <| owner == y |> { group=>g }

notify { a: require=>[] } notify { b: require=>[undef,Notify[a]] } Notify[a] -> Notify[b] Notify[a] -> Notify[b]

[notify { a: }, notify { b: }] -> notify { c: } ~> class { k: } class k {}

if !defined(Package[a]) { package { a: } } if !defined(Package[a]) { package { a: } } notify { n: message=>defined(Package) }

class a { notify { x: } } class b inherits a { Notify[x] { message=>1 } } class c inherits b { Notify[x] { message=>2 } } include c

stage { [a,b]: } Stage[a] -> Stage[main] -> Stage[b] class k { notify { n: } } class { k: stage=>b }

node default { Notify { message=>n } include a tag 'nt' } class a { notify { x: } } notify { top: }

class a { define d { notify { $title: } } a::d { x: } } include a

{a=>{message=>1},b=>{}}.each |$n,$p| { notify { $n: * => $p - ['x'] } }

Notify { * => {message=>1} } notify { a: } Notify[a] { * => {withpath=>true} }

class a(Variant[Enum[x],Array[Integer]] $p=[1], Struct[{Optional[k]=>Float}] $q={}) {} include a

function f(String $a, Integer $b=1, *$c) { [$a,$b,$c] } notify { n: message=>[f(a), f(a,2,3,4), 'z'.f] }

function f($n) { notify { $n: } } class a { f(x) } include a f(y) -> Notify[x]

notify { 'v': message => [[[1,2],[3,4]].map |$p| { [$a,$b] = $p; $a*$b }, {a=>[1]}.map |$k,$v| { $v.map |$i| {"$k$i"} }.flatten] }

notify { 'v': message => [Hash([a,b].map |$k| { [$k,$k.upcase] }), [3,1].sort.reverse_each.map |$i,$v| { "$i$v" }, 'a,b'.split(',')[-1]] }

notify { 'v': message => [['a1','b'].map |$s| { if $s =~ /(\d)/ { $1 } else { "[$1]" } }] }

if 'a' !~ /(b)/ { notify { "x$1": } } unless 'q' =~ /(q)/ { } else { notify { "y$1": } }

notify { 'v': message => [case 'RedHat' { /^red/: {1} 'redhat', 'x': {2} }, case [1] { Array[String]: {1} Array: {2} }, undef ? { undef=>1 }, 'a' ? { *[b,a]=>1 }] }

notify { 'v': message => [1 + 2 * 3 - 4 / 2, 2 << 1 + 1, !true == false, 1 in [1] and true, -2 * -2, 10 % 4 * 2, (1 > 2) ? { true=>a, false=>b }] }

notify { 'v': message => [[] == {}, '' == undef, [1,'A'] == [1,'a'], {a=>1,b=>2} == {b=>2,a=>1}, /a/ == /a/, '1' == 1, default == default, 'a10' < 'a9'] }

$a = x notify { "${a}_${a}:$a::b-$a-1 $::a ${::a} ${a.upcase()}": }

$v = [1] $x = @("E"/)
  \s\u0041 ${v[0]} "q" \"
  -E
notify { a: message=>$x }

$x = @(E T)
\n $a
E T
notify { a: message=>$x }

notify { 'v': message => [inline_epp('<% |Integer $a, Optional[String] $b = undef| %><%= $a + 1 %><% if $b { %>b<% } else { %>n<% } %>',{a=>1}), inline_epp("a <%# x -%>\nb <%- \$z = 1 %> c")] }

notify { 'v': message => [String(1234.5,'%g'), String(1,'%+05d'), String('x','%10p'), String(255,'%#B'), String(65,'%c'), String('ab','%u'), String(1.0), String([undef]), String({a=>undef},'%s')] }

notify { 'v': message => [Integer(1e3), Integer('777',8), Float(true), Numeric('-7',true), String(Integer('0644'),'%04o')] }

notify { 'v': message => [Timestamp('2021-03-04 05:06:07 UTC').strftime('%s %A %b %D %R'), Timestamp('2021-03-04T00:00:00.5'), Timespan({minutes=>90}), Timespan(5) < Timespan(6)] }

notify { 'v': message => [SemVer('1.0.0+b'), SemVerRange('~1.2'), SemVer('0.2.5') =~ SemVerRange('^0.2.1 || 3'), SemVer('1.2.3') > SemVer('1.2.3-a')] }

notify { 'v': message => [1 =~ Float, 1.0 =~ Numeric, 'ab' =~ String[3], [] =~ Array[String,1], {1=>1} =~ Data, /a/ =~ Scalar, 1 =~ Iterable, undef =~ NotUndef, true =~ Boolean[false], 'a' =~ Optional[a]] }

notify { 'v': message => [String[1] <= String, Enum[a] < Pattern[/a/], Tuple[Integer] < Array[Numeric], Variant[String,Undef] == Optional[String], Hash[String,Integer] <= Data, Integer > Integer[0], Type[Integer] < Type] }

notify { 'v': message => ["${Hash[String,Array[Integer[0]]]} ${Enum[b,a]} ${Optional[Pattern[/a/]]} ${Callable[[String],Integer]} ${Float[0.5,1]} ${Sensitive[String]} ${Regexp[/a/]}"] }

notify { 'v': message => ["${type([[1],[a]])} ${type({a=>1})} ${type([1,2],'generalized')} ${type(1.5)} ${type(true)} ${type(default)} ${type({})}"] }

type P = Integer[1,10] type L = Array[P] class a(L $l) { notify { n: message=>$l } } class { a: l=>[P('3')] }

notify { 'v': message => [[Notify[v], [Class[settings]]], [[1]]] }

notify { a: message=>{r=>[[Notify[a]]]} } notify { b: message=>Notify[a,b] }

notify { 'v': message => [[1,2,3].filter |$i,$v| {$i!=1}, {a=>1}.any |$k,$v| {$v==1}, [].all |$x| {false}, 0.map |$x| {1}, Integer[-1,1].map |$x| {$x}, 'ab'.each |$c| {}] }

notify { 'v': message => [[1,2,3].partition |$x| {$x>1}, [a,bb,cc].group_by |$i,$s| {$s.length}, [1,2,3].index |$x| {$x>5}, {a=>1}.index(1), [1,2,3].slice(2) |$s| {}] }

notify { 'v': message => [undef.then |$x| {1}, false.lest || {1}, {a=>{b=>undef}}.dig(a,b).lest || {d}, 1.with |$x| {$x}, {a=>[5]}.get('a.0'), {a=>undef}.get(a,1)] }

notify { 'v': message => [regsubst('10.1.2.3','^(\d+)\.(\d+).*$','\2.\1'), regsubst('a b  c','\s+','_','G'), regsubst('a/b','/','\/'), regsubst('ab','a b','x','E'), regsubst('a','a','\\\\1')] }

notify { 'v': message => ['a=b=c'.split('='), "a\nb\n".split("\n"), 'a|b'.split('\|'), 'a|b'.split('|'), 'a  b'.split(/ /), 'x'.match(/y/)] }

notify { 'v': message => ["a\n" =~ /a$/, '٣' =~ /\d/, 'a.b' =~ /^[\w.-]+$/, 'ab' =~ /(?x) a  b # c/, 'a' =~ '^A', '/' =~ /\//, 'a' =~ /[^[:digit:]]/, "\e" =~ /\e/, 'aa' =~ /(?<x>a)\k<x>/] }

notify { 'v': message => [sprintf('%3d|%-3d|%03d|%.0f|%s|%5s|%E|%B',1,2,3,2.5,undef,true,1.5,2), sprintf('%s',{a=>[1,'b']}), sprintf('%.2f','1.234'), sprintf('%i',1.9)] }

notify { 'v': message => [fqdn_rand(60,'cron'), fqdn_rand(24,1), fqdn_rand(1), fqdn_rand(4294967296,''), fqdn_rand_string(5,'ab','s'), fqdn_rotate('abcd','x')] }

notify { 'v': message => [versioncmp('2.4.6','2.4'), versioncmp('1.0.0a','1.0.0B'), versioncmp('10','9.9'), versioncmp('1.01','1.001'), shellquote([a,'b"c'],'d!e f')] }

notify { 'v': message => [join([[1,[2]],{a=>1},1.0,true],'-'), flatten({a=>1}), empty({}), size({a=>1}), upcase([a,1]), strip(1), chop("a\r\n"), sort([]), max(1,2.5,2), min([a,b])] }

$s = Sensitive('p') notify { a: message=>[$s] } notify { b: message=>"${s.unwrap}${s}" } exec { e: command=>$s, environment=>[$s] }

file { '/a': content=>Deferred('sprintf',['%s',Deferred('file',['/b'])]) } define d(String $p) {} d { x: p=>Deferred('upcase',[a]) }

create_resources(file,{'/a'=>{mode=>'1'},'/b'=>{require=>'File[/a]'}},{mode=>'2',tag=>[t]})

ensure_packages({a=>{ensure=>latest},b=>{}},{tag=>t}) ensure_resources(group,{g=>{gid=>1}}) notify { n: message=>defined_with_params(Group[g],{gid=>1}) }

notify { 'v': message => [deep_merge({a=>[1],b=>{c=>1}},{a=>[2],b=>undef}), merge({a=>1},undef,{}), delete({a=>1,b=>2},[a]), delete([1,[1]],1), delete_undef_values([undef,1]), pick(false,1), count([a,a],a)] }

notify { 'v': message => [join_keys_to_values({a=>undef,b=>1},' '), prefix([a],''), zip([1],[2],true), member([a],'A'), values_at([a,b,c],[0,2]), any2array('a',1), str2bool(''), bool2str(false), num2bool(-1)] }

notify { 'v': message => [dirname('a'), basename('/a/'), to_bytes('2G'), uriescape(['a&b c']), shell_escape('a=b c'), unix2dos("a\n"), clamp([1,'5',3]), range('1','10','4'), getvar('::kernel')] }

define d {} @@d { a: } D <<| title == a |>> notify { n: }

notify { a: tag=>'x' } notify { b: message=>[tagged(x), tagged(main), tagged('class')] }

class a { tag 'p::q' d { x: } } define d { notify { n: } include b } class b { notify { m: } } include a

class a { $v = 1 [1].each |$i| { $w = 2 } } include a notify { "${a::v}${a::w}${a::title}${a::kernel}": }

class a { $x=1 $y=2 } include a [$x,$y] = Class[a] notify { "$x$y": }

$x = 1 [1].each |$x| { notify { "$x$::x": } } class a($x=3) { notify { "$x$::x": } } include a

$h = {a=>1,} $l = [1,2,] notify { a: message=>[$h,$l,join($l,'',),] , }

notify { a: message=>[1,2]
  .map |$x| {
 $x # c
 }
 .join }
$y = 4 /2/ 1 notify { "$y": }

include(a) class a { notify { 'Ünï': message=>"\t\u{e9}".length } } contain a require a

notify { 'v': message => [1 / -2, -7 % 3, 1e3, 0x1f, 010, 1.0e-5, 1e20, -0.0] }

notify { 'v': message => ["a" < "B", "é" == "É", 1 == 1.0, [1] == [1.0], {a=>'A'} == {a=>a}, 'a' in {'A'=>1}] }

notify { 'v': message => [regsubst('a.b.c','\.','\\0\\\\','G'), regsubst(['ab','cb'],'(?<x>b)','[\k<x>]'), regsubst('abc',/[ab]/,{a=>1.then |$z| { String($z) }},'G')] }

notify { 'v': message => [Integer('0b11'), Integer('0xff',16), Integer(-3.7), Float('1e2'), Boolean('YES'), Numeric('0x10'), Integer('-5',10,true)] }

notify { 'v': message => [type([1,'a']).then |$z| { String($z) }, type({a=>1.0},'generalized').then |$z| { String($z) }, type([],'reduced').then |$z| { String($z) }, type(undef).then |$z| { String($z) }, type(/a/).then |$z| { String($z) }] }

notify { 'v': message => ['abc'.match(/(x)?(b)/), ['a','b'].match('a'), shellquote('a b',"it's",'$x','')] }

notify { 'v': message => [merge({a=>1},{b=>2}), deep_merge({a=>{b=>1}},{a=>{c=>2}}), pick(undef,'',1), concat([1],2,[3]), delete('abab','b')] }

notify { 'v': message => [bool2str(true,a,b), num2bool('0'), any2bool('y'), basename('/a/b.c','.c'), dirname('/a'), stdlib::extname('a.b'), squeeze('aabb'), swapcase('aB')] }

notify { 'v': message => [convert_base(255,2), count([1,undef,'']), clamp(1,5,3), regexpescape(['a.b']), dos2unix("a\r\n"), join_keys_to_values({a=>[1,2]},'=')] }

notify { 'v': message => [try_get_value({a=>[1]},'a/0'), dig44({a=>1},[b],2), has_key({a=>1},a), is_domain_name('a.b'), is_mac_address('x'), type3x(1), type_of(1).then |$z| { String($z) }] }

notify { 'v': message => [Struct[{Optional[a]=>Integer, NotUndef[b]=>Optional[String]}].then |$z| { String($z) }, Hash[String,Any,1].then |$z| { String($z) }, Float[1].then |$z| { String($z) }, Pattern[a,/b/].then |$z| { String($z) }, Iterable[Integer].then |$z| { String($z) }] }

notify { 'v': message => [Init[Integer].then |$z| { String($z) }, '1' =~ Init[Integer], [] =~ Tuple, 1 =~ ScalarData, Sensitive(1) =~ Sensitive[Integer], default =~ RichData] }

notify { 'v': message => [Timespan(90).then |$z| { String($z) }, Timespan(1.5) * 2, Timespan({hours=>1}) / Timespan(60), Timestamp('2020-01-01') - Timestamp('2019-01-01'), Integer(Timestamp('1970-01-02'))] }

notify { 'v': message => [type(1).then |$z| { String($z) }, type('a').then |$z| { String($z) }, type([1,2.0],'reduced').then |$z| { String($z) }, type({1=>a}).then |$z| { String($z) }, type(File['a']).then |$z| { String($z) }, type(Sensitive(1)).then |$z| { String($z) }, type(String).then |$z| { String($z) }] }

notify { 'v': message => [a-b, a::b, _a, {type=>3}, [application, site]] }

notify { 'v': message => [[1,2].merge |$m,$v| { {"k$v"=>$v} }, fact('os.name'), pick_default(undef,''), range('a1','a3'), range(5,1)] }

$h = {k=>{j=>1.50}} notify { "${h} ${h[k]['j']} ${h.size} $h.x \${h} ${[]} ${{}}": }

notify { 'v': message => [Array('a',true), Array(undef,true), Array([]), Hash([]), Hash({a=>1}), Boolean('false'), Integer('-0x1f'), Float('-0.5')] }

notify { 'v': message => [parseyaml('[1:30, -1:30, 1:02:03, 1:30.5, 1_000, 0x1f]')] }

if 'a' =~ /(a)/ { include k } class k($p=1) { notify { "k$1": } }

notify { 'v': message => [Integer, Integer[1], Integer[default, 2], Integer[1, 2], Float[1.5, 2], Numeric, String, String[1], String[1, 2], Enum[b, a], Enum[a, true], Enum, Regexp, Regexp[/a/], Pattern, Pattern[/a/, 'b'], Boolean, Boolean[true], Any, Undef, Default, Scalar, ScalarData, Binary] }

notify { 'v': message => [Variant, Variant[String, Integer], Optional, Optional[String], Optional[a], NotUndef, NotUndef[String], Type, Type[String], Iterable[String], Iterator[String], Sensitive, Sensitive[String], Array, Array[String], Array[String, 1], Array[Any, 1, 2], Hash, Hash[String, Any], Hash[String, Integer, 1], Tuple, Tuple[String, Integer], Tuple[String, 1, 3], Struct, Struct[{a => String, Optional[b] => Integer, c => Optional[String]}], Collection, Collection[1, 2]] }

type A = Array[String]
notify { 'v': message => [A, Optional[A]] }

notify { 'v': message => [type(1), type('a'), type([1]), type({a => 1}), type(1.5), type(true)] }

notify { 'v': message => [NotUndef[Optional[String]] == String, NotUndef[Optional[String]] <= String, String <= NotUndef[Optional[String]], Boolean <= Variant[Boolean[true], Boolean[false]], Numeric <= Variant[Integer, Float], Variant[Integer, Float] < Numeric, NotUndef[String] < String, NotUndef <= NotUndef, NotUndef[Data] <= Data, NotUndef[Data] <= NotUndef, NotUndef[Optional[String]] <= Optional[String], Optional[String] < Variant[String, Undef], Enum[a] < Enum[a, b], NotUndef[Optional[String]] <= NotUndef[Optional[Scalar]]] }

file { '/a': content => Sensitive(base64('decode', 'aGk=')) } file { '/b': content => base64('decode', '/w==') }

notify { base64('decode', 'aGk='): message => {base64('decode', 'aGk=') => 1} }

notify { 'v': message => [7 / 2, -7 / 2, -7 % 3, 7.0 / 2, 1 << 4, -16 >> 2, '3' + 4, '0x10' * 1, '010' + 0, 1e3, "${[1e20]} ${[0.1 + 0.2]} ${[1.0e-5]}"] }

notify { 'v': message => inline_epp('<%= { $a = 1 $a + 1 } %>') }

notify { 'v': message => inline_epp('<%= {a => 1}[a] %><%= {} %>') }

notify { 'v': message => inline_epp('<%= {} %>') }

notify { 'v': message => inline_epp('<%= {a => 1}.keys %> <%= { "a" => 1, b => 2 } %>') }

class c {} $t = 'class' Resource[$t] { 'c': }

class c {} Class { 'c': }

$t = 'package'
Resource[$t] { ['a', 'b']: ensure => installed }
Resource['class'] { 'c': }
class c {}

user { 'u': password => pw_hash('p', 'SHA-512', 'salt') } file { '/k': content => base64('decode', 'aGk=') }

$x = 'outer'
notify { 'v': message => [inline_epp('<%= $x %>'), inline_epp('<%= $x %><%= $y %>', {y => 1}), inline_epp("a <%% b %%> <%# c %>\n  <%- if true { -%>  \nd<% } %>\n"), inline_epp('<%= [1, undef] %><%= undef %><%= {a => 1.0} %>')] }

type Port = Variant[Integer[1, 65535], Pattern[/\A\d+\z/]] type Rules = Hash[String[1], Struct[{port => Variant[Port, Array[Port, 1]], proto => Optional[Enum['tcp', 'udp']]}]]
class fw(Rules $r = {ssh => {port => 22}, dns => {port => ['53'], proto => udp}}) { notify { 'v': message => [$r, "${Port}", "${Rules}"] } } include fw

$b = base64('decode', 'aGk=')
notify { 'v': message => ["${b}x", "x${b}", "${b}é", shell_split('a "b c"'), to_yaml({$b => $b}), to_json([$b]), inline_template('<%= @b %>')] }

type Secret = String[8]
notify { 'v': message => [Sensitive[String[1]], Sensitive[Enum[a, bb]], Sensitive[Pattern[/a/]], Sensitive[Secret], Sensitive[Integer[1, 2]], Sensitive[Optional[String[1]]], Sensitive[NotUndef[String[1]]], Sensitive[Variant[String[1], Integer[1]]], Sensitive[Array[String[1], 1]], Sensitive[Hash[String[1], Integer[1], 1]], Sensitive[Tuple[String[1], 1, 2]], Sensitive[Struct[{a => String[1]}]], Array[String, 0, 0], Hash[String, String, 0, 0], type({}, generalized)].map |$t| { String($t) } }

notify { 'v': message => [Sensitive('') =~ Sensitive[String[1]], Sensitive('b') =~ Sensitive[Pattern[/a/]], Sensitive(1) =~ Sensitive[String]] }

$v = 'ü'
notify { 'v': message => inline_template('ß <%= "é".length %> <%= "é".upcase + @v %> <%= @v == "ü" %> <%= @v.sub(/ü/, "ue") %>') }

notify { 'v': message => [String([1, [2, {a => undef}]]), String({a => [1]}, {Hash => {format => '%h', separator => '; ', separator2 => ': '}}), String([10, 11], {Integer => '%x'}), String([1, 2], {Array => {format => '%a', string_formats => {Integer => '%02d'}}}), String(1.0e10), String(123456789.123), String(1, '%s'), String(1, '%.2f'), String(undef, '%d'), String(/a/), String(false, '%#Y')] }

notify { 'v': message => [Variant[String, String], Optional[Optional[String]], Array[Any], Hash[Any, Any], Integer[default, default], String[0], Enum[b, a, b], Tuple[String, 0, default], Float[1], Struct[{Optional[a] => String}], Callable[[String], Integer], Array[String, 0, 0], Sensitive[String[1]]].map |$t| { String($t) } }

notify { 'v': message => [type([1]) =~ Type(Array), Integer(1) |$x| { $x + 1 }, Sensitive(Sensitive('a')).unwrap, Any(1), Regexp(/a/), Optional[String](undef)] }

type Loose = Optional
define d(Optional $a, Array[Optional] $b, Hash[String, Loose] $c, Struct[{k => Optional}] $d) { }
d { 'bare Optional': a => 'x', b => [1, undef], c => {k => 2}, d => {k => 3} }
notify { 'v': message => ['x' =~ Optional, inline_epp('<%| Optional $a |%><%= $a %>', {a => 1})] }
