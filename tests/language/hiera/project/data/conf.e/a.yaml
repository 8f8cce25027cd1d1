list: [early]
