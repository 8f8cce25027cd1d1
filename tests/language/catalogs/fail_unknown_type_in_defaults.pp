Nothing { a => 1 }
