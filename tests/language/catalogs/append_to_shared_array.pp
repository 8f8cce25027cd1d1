$shared = [Notify['c']]
notify { 'a': before => $shared }
notify { ['c', 'd', 'e']: }
Notify['a'] -> Notify['d', 'e', 'd']
Notify['a'] -> Notify['d']
