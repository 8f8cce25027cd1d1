profile::site::title: The first web server
