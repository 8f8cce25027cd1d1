define d { include from_define  notify { $title: } }
class from_define { notify { 'fd': } }
class outer { tag 'o'  d { 'Mixed.Case': tag => 'dt' }  contain inner }
class inner { notify { 'not a tag': } }
node /^[a-z]/ { contain outer }
