class base { $v = 'base'  Notify { withpath => true }  include leaf  notify { 'base': } }
class leaf inherits base { notify { 'leaf': message => [$v, $leaf::v] } }
class a { include b  notify { 'a': } }
class b { notify { 'b': message => defined(Class['c']) } }
class c { class nested { notify { 'nested': } } include c::nested }
include a, Class['c'], ['::LEAF']
Class['a'] ~> Class['::c'] <- Class[b]
