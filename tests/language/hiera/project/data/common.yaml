lookup_options:
  "^merged_": {merge: unique}
  secret: {convert_to: Sensitive}
  wrapped: {convert_to: [Array, true]}
  port: {convert_to: App::Port}
list: [common, b]
map: {low: true, inner: {list: [a, b], gone: here, nothing: kept}, rows: [{c: 3}]}
merged_by_pattern: [low]
secret: hunter2
wrapped: one
port: "80"
nothing: ~
classes: [app]
app::nulled: ~
app::required: ~
app::undeffed: from data
scalars: [0644, 08, 0x1F, 0b11, 1_000, 1e3, 1.0e+3, 1., .5, 8.10, yEs, oFF, y, n, NULL, "on", +1, -0, 1.2.3, 0o7, 1__0]
comma:
  - 1,000
  - 1:30
  - 1:02:03
keys:
  1: one
  2.5: half
  a.b: dotted
  :symbol: named
base: &base {a: 1, b: 2}
inherits: {a: 0, <<: *base, b: 3}
twice: first
twice: second
interpolated:
  - "%{facts.os.family} %{::osfamily} %{ facts.os.release.major } %{nothing}%{}%{::}"
  - "%{lookup('map.os')} %{hiera('wrapped')} %{scope('roles.1')} %{literal('%')}{x} %{roles}"
  - "%{alias('base')}"
  - "%{alias('absent')}"
  - "%{lookup('base')}%{lookup('nothing')}"
  - "%{facts.os.family}": key
loop: "%{lookup('loop')}"
half_alias: "a %{alias('base')}"
unknown_function: "%{nope('base')}"
sortable: [d, b]
