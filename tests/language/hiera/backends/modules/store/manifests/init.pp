class store ($who, $port, $other = 1) {}
