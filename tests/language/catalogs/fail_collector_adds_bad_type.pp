define d(String $a = 'x') {}
d { 'x': }
D <| |> { a => 1 }
