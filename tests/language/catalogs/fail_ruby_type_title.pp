rubyish_port { '53/sctp': }
