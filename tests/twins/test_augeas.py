import pytest

STATE = "grep -r '' . | LC_ALL=C sort -s -t: -k1,1; find . -type f -printf '%p %m\\n' | sort"
HOSTS = "# note\\n127.0.0.1 localhost a b\\n192.0.2.10  db\\n"


@pytest.fixture
def twins(twins, puppet_modules):
    twins.add_module(puppet_modules / "augeas_core")
    return twins


def compare_on_hosts_files(twins, cases, code):
    """Each case gets a file of its own."""
    manifest = "".join(
        f"augeas {{ '{at}': lens => 'Hosts.lns', incl => '/srv/t/{at}', {attributes} }}\n"
        for at, attributes in enumerate(cases)
    )
    setup = f"for n in $(seq 0 {len(cases) - 1}); do printf '{HOSTS}' >$n; done"
    twins(manifest, setup=setup, state=STATE, code=code)


def test_commands(twins):
    changes = [
        r"""['set 2/canonical "new"', "set 2/#comment 'it\\'s a \\ b'"]""",
        r'''"set 01/ipaddr 192.0.2.1 ignored\n\n  set 01/canonical one"''',
        r"""'set *[canonical = "db"]/alias[last() + 1] x'""",
        r"""'set "*[ipaddr = \'127.0.0.1\']/canonical/" quoted'""",
        "['setm *[ipaddr] canonical same', 'remove 1/alias[1]']",
        "['rm 1', 'rm nothing', 'touch 2/canonical']",
        "['ins alias before 1/alias[2]', 'set 1/alias[2] mid', 'insert 3 after 2', 'rm 3']",
        "['mv 1/alias[2] 2/alias', 'move 1/alias 1/#comment']",
        "'rename 1/alias[2] #comment'",
        "['defvar db *[canonical=\"db\"]', 'set $db/ipaddr 192.0.2.2']",
        "['defnode new 2/alias first', 'defnode old 2/canonical unused', 'set $new second']",
        "['clear 1', 'clearm *[ipaddr] .', 'touch 2/alias', 'set 2/alias touched']",
        "'set 2/canonical db'",
        "[]",
    ]
    compare_on_hosts_files(twins, [f"changes => {each}" for each in changes], code=2)


def test_conditions(twins):
    conditions = [
        *("get 2/canonical == db", "get 2/canonical != db", 'get none == ""', 'get 1/alias == ""'),
        *("get 2/canonical > da", "get 2/canonical <= 5", r"get 2/ipaddr =~ ^\d+\.0\.2\.\h+\z"),
        *("match * size == 3", "match none size > 0", "match */alias size != 2"),
        *("match 2 include /files/srv/t/10/2", "match 2 not_include /files/srv/t/11/2"),
        *("match none == []", 'match 2 != ["/files/srv/t/13/2"]'),
        *("values */alias include b", "values */alias not_include b"),
        *(r'values 1/alias == [ "\x61", "b", ]', 'values 1/alias != ["b", "a"]'),
    ]
    cases = [f"changes => 'rm #comment', onlyif => '{each}'" for each in conditions]
    compare_on_hosts_files(twins, cases, code=2)


def test_failures(twins):
    changes = ["'set 1/alias x'", "'set 01/ipaddr 192.0.2.1'", "['rm 1', 'ins a after none']"]
    compare_on_hosts_files(twins, [f"changes => {each}" for each in changes], code=4)


def test_lenses_that_load_by_themselves(twins):
    setup = f"""
        mkdir -p etc/default etc/ssh; printf '{HOSTS}' >etc/hosts; chmod 640 etc/hosts
        (cd etc/default; printf N=10 | tee same 'with space' >n)
        printf 'Port 22\\nMatch User a\\n  Banner none\\n' >etc/ssh/sshd_config
    """
    manifest = r"""
        Augeas { root => '/srv/t' }
        augeas {
          'two': changes => ['rm /files/etc/hosts/1', 'set etc/default/new/A "\'a b\'"'];
          'same': context => '/files/etc/default', changes => 'set same/N 10';
          'space': context => '/files/etc', changes => 'set default/with\ space/N 11';
          'number': context => '/files/etc/default/n', changes => 'set M 1', onlyif => 'get N > 9';
          'excluded': changes => 'set /files/etc/default/whoopsie/A 1';
          'outside': context => '/files/etc/ssh/sshd_config/Match',
            changes => ['set Settings/Banner /etc/issue', 'set /files/etc/hosts/1/canonical no'];
        }
    """
    twins(manifest, setup=setup, state=STATE, noop=True, code=2)
    twins(manifest, state=STATE, code=2)


def test_removing_a_file(twins):
    both = twins(
        "augeas { 'a': lens => 'Hosts.lns', incl => '/srv/t/gone', changes => 'rm .' }",
        setup=f"printf '{HOSTS}' >gone",
        state="ls",
        code=2,
        differs="Puppet removes it while it only looks, and then fails",
    )
    assert both.orch.state == both.puppet.state == ""
