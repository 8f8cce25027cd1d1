rubyish::pick_apart([1, ['two']])
