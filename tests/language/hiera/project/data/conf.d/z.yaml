list: [z]
