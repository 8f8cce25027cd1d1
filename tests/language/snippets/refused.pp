$x = @(E:json)
{"a": }
E
notify { $x: }

$x = @(E:base64)
a*b
E
notify { $x: }

$x = @(E:pp)
$a = = 1
E
notify { $x: }

$x = @(E:epp)
<% if %>
E
notify { $x: }

$a = 1 $x = @("E":my+json)
{"a": $a
E
notify { $x: }

if false { $x = /(a/ }

$t = Notify $t { message => 'x' } notify { 'a': }

$t = 'notify' $t { 'a': }

notify { 'a': require => Class['main'] }

notify { 'a': } -> Class['main']

define d($p=$name) { notify { "$title$p": } } d { ['a','b']: name => 'n' }

unless true { } else { notify { 'a': unless => 1 } }

exec { 'a': command=>'x', unless=>['a'], if=>1 }

class a {} class { 'a': } class { 'A': }

class a {} include a Class['a'] { noop => true }

notify { 'v': message => [9223372036854775808] }

notify { 'v': message => [-9223372036854775808, 5 - -1, -(1), !undef, 2*3%4] }

notify { 'v': message => [annotate(Integer,1)] }

notify { 'v': message => [[1].reverse_each] }

$h = {ensure=>file} file { '/a': * => $h, ensure=>absent }

file { '/a': * => undef }

function f(Callable $c) { 1 } notify { 'a': message=>f(1) }

notify { 'v': message => [1 < 'a'] }

$x = @("END":json/L)
  {"a": ${1}, \
  "b": null}
  | END
notify { 'a': message=>$x }

notify { 'v': message => [Integer[1,3]('5')] }

notify { 'v': message => [File['a'].title, File['a'].type_name] }

notify { 'v': message => [sprintf('%d')] }

class a {} include Class['a'] include 'Class[a]'

$a = 1 if true { $a = 2 }

fail 'a', 1

define d {} d { 'a': } d { 'b': name=>'a' }

class a { notify { x: message=>0 } } class b inherits a { Notify[x] { message=>1 } } class c inherits a { Notify[x] { message=>2 } } include b, c

class k {} class { k: stage=>nope }

class a(Integer[1] $p = 0) {} include a

class a(Optional[Integer] $p) {} include a

define d($a=$b,$b=1) {} d { x: }

function f() >> String { 1 } notice f()

notify { 'v': message => [1/0] }

notify { 'v': message => [9223372036854775807 + 1] }

notify { 'v': message => [inline_epp('<% |$a| %>',{a=>1,b=>2})] }

notify { 'v': message => [dig({a=>1},a,b)] }

create_resources(nope,{a=>{}})

ensure_resource(file,'/a',{mode=>'1'}) ensure_resource(file,'/a',{mode=>'2'})

notify { 'v': message => [pick(undef,'')] }

@@host { a: ip=>'1' } @@host { a: ip=>'2' }

file { '/a': } file { '/a/': }

user { a: name=>b } user { b: }

$a = [1] $a[0] = 2

notify { a: message => 1 message => 2 }

class A {}

if 1 { class a {} }

notify { a: message=>[Integer [1]] }

notify { 'v': message => Class }

class c {} Resource[Class] { 'c': }

class a { notify { 'v': message => inline_template('<%= classes.inspect %> <%= tags.sort.inspect %> <%= has_variable?("title") %> <%= @name %> <%= scope.exist?("zz") %>') } } include a

notify { 'v': message => file(['/etc/passwd']) }

class a inherits b {} class b inherits a {} include a

notify { 'v': message => lookup('nope', undef, 'first') |$key| { 1 } }

notify { 'v': message => String([1], {Array => {separator => ';'}}) }
