$who = 'world'
$a = [@(ONE), @("TWO"/L$t)]
    plain $who \n "quoted"
      indented
    | ONE
  hello ${who}\t\$x $who.\
  joined ${[1,
    2][1]}
  |- TWO
$b = @(END:json)
{"a": 1}
END
$c = @(EMPTY)
  |- EMPTY
notify { 'x': message => [$a, $b, $c] }
