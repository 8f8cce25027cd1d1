four::list: [named]
