$x = @(E:json)
{"a": }
E
notify { $x: }
# this heredoc is not valid json

$x = @(E:base64)
a*b
E
notify { $x: }
# this heredoc is not valid base64

$x = @(E:pp)
$a = = 1
E
notify { $x: }
# this heredoc is not valid pp: expected a value, found '='

$x = @(E:epp)
<% if %>
E
notify { $x: }
# this heredoc is not valid epp: expected a value, found template text

$a = 1 $x = @("E":my+json)
{"a": $a
E
notify { $x: }
# this heredoc is not valid json

if false { $x = /(a/ }
# Invalid regular expression /(a/: end pattern with unmatched parenthesis

$t = Notify $t { message => 'x' } notify { 'a': }
# expected a resource type or reference before '{'

$t = 'notify' $t { 'a': }
# a resource's type cannot be a variable

notify { 'a': require => Class['main'] }
# Could not find resource 'Class[main]' in parameter 'require'

notify { 'a': } -> Class['main']
# Could not find resource 'Class[main]' for a relationship

define d($p=$name) { notify { "$title$p": } } d { ['a','b']: name => 'n' }
# Duplicate declaration: D[b] has the same name as D[a]

unless true { } else { notify { 'a': unless => 1 } }
# Notify[a] has no parameter named 'unless'

exec { 'a': command=>'x', unless=>['a'], if=>1 }
# Exec[a] has no parameter named 'if'

class a {} class { 'a': } class { 'A': }
# Duplicate declaration: Class[A] is already declared

class a {} include a Class['a'] { noop => true }
# Only a resource can be overridden, not a Type

notify { 'v': message => [9223372036854775808] }
# 9223372036854775808 does not fit in a 64-bit integer

notify { 'v': message => [-9223372036854775808, 5 - -1, -(1), !undef, 2*3%4] }
# 9223372036854775808 does not fit in a 64-bit integer

notify { 'v': message => [annotate(Integer,1)] }
# The function 'annotate' is not supported

notify { 'v': message => [[1].reverse_each] }
# Parameter 'message' of Notify[v]: an Iterator is not a value; make an Array of it with Array(...)

$h = {ensure=>file} file { '/a': * => $h, ensure=>absent }
# The attribute 'ensure' has already been set

file { '/a': * => undef }
# '* =>' expects a Hash, got an Undef

function f(Callable $c) { 1 } notify { 'a': message=>f(1) }
# 'f' parameter 'c' expects a Callable value, got Integer

notify { 'v': message => [1 < 'a'] }
# Cannot compare an Integer with a String

$x = @("END":json/L)
  {"a": ${1}, \
  "b": null}
  | END
notify { 'a': message=>$x }
# this heredoc is not valid json

notify { 'v': message => [Integer[1,3]('5')] }
# Converted value from Integer[1, 3].new() has wrong type, expects an Integer[1, 3] value, got Integer[5, 5]

notify { 'v': message => [File['a'].title, File['a'].type_name] }
# Unknown function: 'title'

notify { 'v': message => [sprintf('%d')] }
# too few arguments for the format

class a {} include Class['a'] include 'Class[a]'
# Could not find class 'class[a]'

$a = 1 if true { $a = 2 }
# Cannot reassign variable '$a'

fail 'a', 1
# a 1

define d {} d { 'a': } d { 'b': name=>'a' }
# Duplicate declaration: D[b] has the same name as D[a]

class a { notify { x: message=>0 } } class b inherits a { Notify[x] { message=>1 } } class c inherits a { Notify[x] { message=>2 } } include b, c
# Parameter 'message' is already set on Notify[x]

class k {} class { k: stage=>nope }
# Could not find stage 'nope' specified by Class[K]

class a(Integer[1] $p = 0) {} include a
# Class[A]: parameter 'p' expects an Integer[1] value, got Integer[0, 0]

class a(Optional[Integer] $p) {} include a
# Class[A]: expects a value for parameter 'p'

define d($a=$b,$b=1) {} d { x: }
# A default cannot use '$b', which has no value yet

function f() >> String { 1 } notice f()
# value returned from 'f' expects a String value, got Integer

notify { 'v': message => [1/0] }
# Division by 0

notify { 'v': message => [9223372036854775807 + 1] }
# The result of '+' does not fit in a 64-bit Integer

notify { 'v': message => [inline_epp('<% |$a| %>',{a=>1,b=>2})] }
# has no parameter named 'b'

notify { 'v': message => [dig({a=>1},a,b)] }
# The given data does not contain a Collection at ["a"], got 'Integer[1, 1]'

create_resources(nope,{a=>{}})
# Could not find resource type 'nope'

ensure_resource(file,'/a',{mode=>'1'}) ensure_resource(file,'/a',{mode=>'2'})
# Duplicate declaration: File[/a] is already declared

notify { 'v': message => [pick(undef,'')] }
# pick(): must receive at least one non empty value

@@user { a: uid=>1 } @@user { a: uid=>2 }
# Duplicate declaration: User[a] is already declared

file { '/a': } file { '/a/': }
# Duplicate declaration: File[/a/] has the same name as File[/a]

user { a: name=>b } user { b: }
# Duplicate declaration: User[b] has the same name as User[a]

$a = [1] $a[0] = 2
# cannot assign to an element: values never change

notify { a: message => 1 message => 2 }
# expected ',' or '}', found 'message'

class A {}
# 'A' is not a valid name for a class

if 1 { class a {} }
# a class cannot be defined here

notify { a: message=>[Integer [1]] }
# expected ',' or ']', found '['

notify { 'v': message => Class }
# Parameter 'message' of Notify[v]: a reference to a class needs a name, as in Class['ntp']

class c {} Resource[Class] { 'c': }
# Resource[] expects a resource type or its name, got a Type

class a { notify { 'v': message => inline_template('<%= classes.inspect %> <%= tags.sort.inspect %> <%= has_variable?("title") %> <%= @name %> <%= scope.exist?("zz") %>') } } include a
# The inline template failed at inline_template:1: 'tags' is gone from Puppet's templates; use 'all_tags'

notify { 'v': message => file(['/etc/passwd']) }
# 'file' argument 1 expects a String value, got Array

class a inherits b {} class b inherits a {} include a
# The class 'a' inherits from itself

notify { 'v': message => lookup('nope', undef, 'first') |$key| { 1 } }
# 'lookup' argument 2 expects a Type value, got Undef

notify { 'v': message => String([1], {Array => {separator => ';'}}) }
# A container's format needs the setting 'format', such as '%a'

define d(Array[Optional, 2] $a) { }
d { 'a': a => [1] }
# expects size to be at least 2

function f(Optional $a) { }
f(1)
# expects an Undef value
