profile::site::heading: The first web server
