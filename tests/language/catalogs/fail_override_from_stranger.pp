class a { notify { 'x': } }
class b { Notify['x'] { message => 1 } }
include a, b
