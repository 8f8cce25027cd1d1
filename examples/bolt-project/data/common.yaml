webapp::port: 8080
