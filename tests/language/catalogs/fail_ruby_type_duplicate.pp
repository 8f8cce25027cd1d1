rubyish_port { '53/tcp': ; 'dns': port => '53', protocol => 'tcp' }
