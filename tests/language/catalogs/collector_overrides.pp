class a { File { owner => 'dflt' }  file { '/a': mode => '1', tag => 'x' } }
class b { File { group => 'g' }  File <| tag == 'a' |> { mode => undef, tag +> 'y', owner => 'o' } }
include a, b
File <| tag == 'y' or (mode == '9' and owner == 'z') |> { backup => false }
@file { '/v': require => File['/a'] }
File <| require == File['/a'] |>
