list: [yml]
