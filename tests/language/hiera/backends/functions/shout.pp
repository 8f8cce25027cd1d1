function shout(String $text) { upcase($text) }
