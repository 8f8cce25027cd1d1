class c($p = 1) { notify { 'c': message => $p } }
Class { p => 2 }
class { 'c': }
