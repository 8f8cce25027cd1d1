STATE = "for f in *; do stat -c '%n %F %a %U' $f; cat $f; done"


def test_the_modules_attributes(twins):
    twins(
        setup="printf local >local; echo old | tee kept gone linked >end; ln -sf end linked",
        manifest="""
        concat {
          '/srv/t/empty': ;
          '/srv/t/gone': ensure => absent;
          '/srv/t/kept': replace => false, mode => '0600', owner => 1;
          '/srv/t/alpha': warn => true;
          '/srv/t/numeric': order => numeric, warn => "# mine\\n", ensure_newline => true;
          'linked': path => '/srv/t/linked', validate_cmd => '/usr/bin/test -s %';
        }
        ['/srv/t/gone', '/srv/t/kept', '/srv/t/alpha', '/srv/t/numeric', 'linked'].each |$to| {
          concat::fragment {
            default: target => $to;
            "${to} z": content => 'nine ', order => 9;
            "${to} b": content => "ten\\n";
            "${to} a": source => ['/srv/t/missing', '/srv/t/local'], order => '010';
            "${to} e": content => '', order => '11';
          }
        }
        concat::fragment { 'lost': target => 'nowhere', content => x }
        """,
        state=STATE,
        code=2,
    )


def test_formats(twins):
    twins(
        manifest="""
        ['yaml', 'json', 'json-pretty', 'json-array', 'json-array-pretty'].each |$format| {
          concat { "/srv/t/${format}": format => $format, force => true }
          concat::fragment {
            default: target => "/srv/t/${format}";
            "${format} 1": content => '{"a": [1, "é"], "b": {"c": null}, "d": 1.0}';
            "${format} 2": content => '{"a": [2, 1], "b": {"f": "yes"}, "d": 2}';
          }
        }
        """,
        state=STATE,
        code=2,
    )


def test_order_purging_and_refreshes(twins):
    twins(
        setup="mkdir d; touch d/stray",
        manifest="""
        file { '/srv/t/d': ensure => directory, recurse => true, purge => true }
        concat::fragment { 'a': target => '/srv/t/d/conf', content => a }
        concat { '/srv/t/d/conf': } ~> anchor { 'between': }
        ~> exec { '/bin/cp /srv/t/d/conf /srv/t/seen': refreshonly => true }
        """,
        state="grep -r '' . | sort; ls d",
        code=2,
    )
