class { 'filebeat': manage_repo => false, outputs => { logstash => { hosts => ['logs.example.com:5044'], loadbalance => true } } }
filebeat::input { 'syslog': paths => ['/var/log/*.log'], fields => { team => ops }, tags => ['system'] }
