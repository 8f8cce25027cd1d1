"""`schedule` and `audit`, with `filebucket`."""

STATE = "grep -r . . | LC_ALL=C sort"
MARK = """
    define mark($only = false) {
      exec { $title: command => "/bin/sh -c 'echo ran >>/srv/t/${title}'", refreshonly => $only }
    }
"""


def test_schedules(twins):
    today = int(twins.orch_host.output("date +%w"))
    manifest = f"""{MARK}
        schedule {{ 'open': range => ['0 - 12', '12 - 0']; 'closed': weekday => {(today + 3) % 7} }}
        class inside {{ mark {{ 'in_a_class': }} }}
        class {{ 'inside': schedule => never }}
        class outside {{ mark {{ 'in_a_define_in_a_class': schedule => never }} }}
        include outside
        mark {{ 'open': schedule => open }}
        ~> exec {{ '/bin/false': refreshonly => true, schedule => closed }}
        ~> mark {{ 'unrefreshed': only => true }} -> mark {{ 'dependent': }}
        mark {{ 'inherited': schedule => never; 'daily': schedule => daily }}
    """
    twins(manifest, state=STATE, code=2)
    twins(manifest, state=STATE, code=2)


def test_a_failure_passes_through_what_is_unscheduled(twins):
    manifest = "exec { '/bin/false': } -> notify { 'a': schedule => never } -> mark { 'after': }"
    twins(MARK + manifest, state=STATE, code=4)


def test_a_failed_change_counts_as_a_check(twins):
    manifest = "exec { '/bin/false daily': schedule => daily }"
    twins(manifest, code=4)
    twins(manifest, code=0)


def test_audit(twins):
    manifest = f"""{MARK}
        file {{ '/srv/t/watched': audit => content }} ~> mark {{ 'refreshed': only => true }}
        file {{ '/srv/t/alone': audit => [mode, owner] }}
        file {{ '/srv/t/managed': audit => content, content => 'new' }}
        ~> mark {{ 'twice': only => true }}
        package {{ 'lab-absent': audit => ensure }}
    """
    twins(manifest, setup="echo 1 | tee watched alone managed", state=STATE, code=2)
    twins(manifest, state=STATE, code=2)
    twins(manifest, setup="chmod 600 alone", state=STATE, code=0)
    twins(manifest, setup="echo 2 >watched", state=STATE, code=2)
    twins(manifest, state=STATE, code=0)


def test_a_local_filebucket(twins):
    manifest = """
        filebucket { 'local': path => '/srv/t/bucket' }
        file { '/srv/t/a': content => "new\\n", backup => local }
    """
    get = "puppet filebucket --local --bucket /srv/t/bucket get $(echo old | sha256sum | cut -c-64)"
    twins(manifest, setup="echo old >a", state=f"{STATE}; {get}", code=2)
