define d(Optional[String] $a) {}
d { 'x': }
