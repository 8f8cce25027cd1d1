class app ($port, $users, $fallback, $required, $nulled = 'default', $undeffed = 'default') {}
