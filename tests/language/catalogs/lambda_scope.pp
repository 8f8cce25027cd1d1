class c { notify { 'c': message => $v } }
$v = 'top'
$r = [1].map |$x| { $v = 'inner'  [$v, $::v] }
include c
if 'ab' =~ /(a)(b)/ { $m = [1].map |$x| { $2 } }
$outside = 'zz' =~ /(z)/
$still = 'q' =~ /(nope)/
notify { 'x': message => [$r, $m, $1, $0, $9] }
