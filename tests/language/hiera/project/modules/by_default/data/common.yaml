by_default::port: 80
