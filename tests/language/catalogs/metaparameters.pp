define d { notify { $title: } e { "e${title}": } }
define e { notify { $title: loglevel => 'info' } }
class c { d { 'in_class': noop => true } tag 'extra' }
class k { notify { 'k': } }
d { 'top': noop => true, tag => ['A::b', 'c'], loglevel => 'debug' }
class { 'c': noop => true }
contain k
tag 'late'
notify { 'tagged': message => [tagged('late'), tagged('extra'), tagged('c'), tagged('class'), tagged('nope')] }
