class { 'postfix': relayhost => 'mail.example.com', root_mail_recipient => 'ops@example.com' }
postfix::config { 'smtp_use_tls': value => 'yes' }
postfix::hash { '/etc/postfix/sasl': content => 'mail.example.com a:b' }
postfix::mailalias { 'abuse': recipient => 'root' }
