list: [sub]
