Notify['late'] { message => 'set early' }
notify { 'before': }
Notify { withpath => true, tag => 'dflt' }
notify { 'late': ; 'undone': withpath => undef }
Notify['late'] { withpath => false }
File { mode => '0600' }
$type = 'file'
file { default: owner => 'a'; '/x': ; '/y': owner => 'b' }
Resource[$type] { '/z': }
