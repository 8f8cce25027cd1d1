list: web
