class c {}
define d {}
$v = undef
notify { 'x': message => [
  defined('c'), defined(Class['c']), defined(Type[Class['c']]), defined('d'), defined(D), defined('file'),
  defined('$v'), defined('$w'), defined('$::v'), defined('$c::v'), defined('nope', 'sample'), defined(''),
  defined(Notify['x']), defined('main'),
] }
