@notify { 'x': nothing => 1 }
