$type = notify
if false { $type { "never": } }
notify { 'reached': }
