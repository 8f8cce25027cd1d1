define d {}
d { 'x': a => 1 }
