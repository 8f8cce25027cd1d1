define d($v = 1) {}
class c($p) {}
ensure_packages(['a', 'b'])
ensure_packages('a', { ensure => present })
ensure_packages({ 'c' => { ensure => '1.0' } }, { provider => 'gem' })
ensure_resource('d', ['x', 'y'], { v => 2 })
ensure_resource('d', 'x', { v => 2 })
ensure_resources('user', { 'u' => { uid => 1 }, 'w' => undef }, { shell => '/bin/sh' })
create_resources('@notify', { 'v' => {}, 'r' => { message => 'own' } }, { message => 'shared' })
create_resources('class', { 'c' => { p => 1 } })
realize(Notify['r'])
notify { 'x': message => [getparam(D['x'], 'v'), getparam(D['x'], 'w'), defined_with_params(D['x'], { v => 3 })] }
