node 'other', /nomatch/ { notify { 'no': } }
node 10.0.0.1, web.example.org, { notify { 'no': } }
node default { $v = 'node'  include c  d { 'x': } }
class c { notify { 'c': message => [$v, $::v] } }
define d { notify { 'd': message => $v } }
$v = 'top'
