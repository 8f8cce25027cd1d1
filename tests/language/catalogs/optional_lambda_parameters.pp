function f(Optional[String] $a = 'd') { $a }
notify { 'x': message => [
  f(undef), f(), with(1, 2, 3) |$a, *$b| { $b }, with(1) |$a, $b = 5| { $b }, { a => 1 }.map |$p| { $p },
  inline_epp('<%- |Optional[String] $a = undef, $b = 2| -%><%= $a %>-<%= $b %>', { b => undef }),
  inline_epp("<%- # comment\n-%>\nx<% [1].each |\$i| { %><%= \$i %><% } %>\n"),
] }
