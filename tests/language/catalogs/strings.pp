$h = { 'a' => { 'b' => [1, 2] }, type => 1, function => 2 }
$type = 'kw'
$_x = 5
notify { 'x': message => [
  "${h['a']['b'][0]} ${type} ${_x} ${$_x + 1} $ $$ \q \u00e9 \u{1F600} \s'\"", 'a\'b\\c\n',
  "${"in${type}ner"} ${h} ${undef} ${::osfamily} $::osfamily::x ${h.length} ${[undef, 1.0, /a\/b/]}",
  some-word, a::b, 0x1F, 017, 1e3, 1.5e-2, "a\
b", /* comment */ "#not a comment",
] }
