$type = notify
$type { "a": }
