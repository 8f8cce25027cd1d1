rubyish_port { '53/tcp': on_limit => 3 }
