define d($v = 1) { @user { $title: groups => ['a', 'b'] } notify { $title: message => $v } }
@d { ['x', 'y', 'z']: }
@@notify { 'exported': }
realize D['x']
D <| title == 'y' |> { v => 2 }
User <| groups == 'a' and title != 'y' |> { groups +> 'c', shell => '/bin/sh' }
Notify <<| |>>
notify { 'first': } -> Package <| |> ~> User <| |> -> [] -> notify { 'last': }
