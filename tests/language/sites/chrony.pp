class { 'chrony': servers => { 'a.example.com' => ['iburst'] }, queryhosts => ['192.0.2.0/24'], chrony_password => 'secret' }
