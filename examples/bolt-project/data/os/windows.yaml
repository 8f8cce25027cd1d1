webapp::port: 8081
