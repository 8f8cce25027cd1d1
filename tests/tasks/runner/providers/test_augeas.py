"""tests/twins/test_augeas.py compares commands and conditions with Puppet."""

import pytest

from tests.runs import Runs, snapshot

pytestmark = pytest.mark.slow

LENS = """module Pairs =
  let lns = ( Util.empty | [ key /[a-z]+/ . del ":" ":" . store /[a-z0-9]+/ . Util.eol ] )*
"""


def test_a_file_is_edited_through_the_store_with_a_modules_lens(runs):
    host = runs.host
    runs.orch.write("modules/app/lib/augeas/lenses/pairs.aug", LENS)
    host.write("/srv/app/real.conf", "port:80\nuser:app\n", 0o664)
    host.run("ln -s real.conf /srv/app/app.conf")
    manifest = """
        Augeas { lens => 'Pairs.lns' }
        augeas { 'port': incl => '/srv/app/app.conf', changes => 'set port 8080' }
        augeas { 'new': incl => '/srv/later/new.conf', changes => ['set a 1', 'set b 2'] }
        file { '/srv/later': ensure => directory }
    """
    before = snapshot(host, "/srv/app", "/tmp"), host.output("stat -c %y /srv/app")
    preview = runs(manifest, "--noop", "--diff")
    assert "-port:80\n+port:8080\n" in preview.resources["Augeas[port]"]["changes"][0]["diff"]
    assert (snapshot(host, "/srv/app", "/tmp"), host.output("stat -c %y /srv/app")) == before

    runs.converge(manifest, "cat /srv/app/* /srv/later/*")
    assert host.read("/srv/app/real.conf") == "port:8080\nuser:app\n"
    assert host.read("/srv/later/new.conf") == "a:1\nb:2\n"
    assert host.output("stat -c %a /srv/app/real.conf") == "664"
    assert host.succeeds("grep -rx port:80 /var/lib/orch/backups")


def test_force_counts_as_a_change_where_onlyif_holds(runs):
    report = runs("""
        Augeas { lens => 'Hosts.lns', incl => '/etc/hosts', changes => 'rm none', force => true }
        augeas { 'forced': ; 'held': onlyif => 'match none size > 0' }
    """)
    assert report.statuses == {"Augeas[forced]": "changed"}


def test_failures_say_why_and_keep_secrets(runs):
    host = runs.host
    host.write("/srv/broken", "127.0.0.1 localhost\nbroken\n")
    host.write("/srv/private", "A=hunter22\n", 0o600)
    manifest = """
        Augeas { lens => 'Hosts.lns', incl => '/etc/hosts' }
        augeas {
          'unreadable': incl => '/srv/broken', changes => 'set 01/ipaddr 192.0.2.1';
          'incomplete': changes => 'set 01/ipaddr 192.0.2.1';
          'no node': changes => ['rm none', 'ins alias after none'];
          'no lens': lens => 'Nowhere.lns', changes => 'rm none';
          'secret': changes => Sensitive('set 01/ipaddr swordfish');
          'secret path': changes => Sensitive('set *[swordfish!] 1');
          'private': lens => 'Shellvars.lns', incl => '/srv/private', changes => 'set A other';
        }
    """
    report = runs(manifest, "--diff", code=1)
    assert "cannot read /srv/broken, at line 2" in report.message("Augeas[unreadable]")
    assert "cannot write the changes to /etc/hosts" in report.message("Augeas[incomplete]")
    assert report.message("Augeas[incomplete]").endswith("/etc/hosts/01, which has ipaddr")
    assert "line 2 of 'changes' failed: No match" in report.message("Augeas[no node]")
    assert "Nowhere.lns" in report.message("Augeas[no lens]")
    assert report.having("changed") == ["Augeas[private]"]
    assert not any(word in report.outcome.stdout for word in ("hunter22", "swordfish"))


def test_the_way_in_is_guarded(orch, host):
    edit = "lens => 'Sshd.lns', incl => '/etc/ssh/test.conf', changes =>"
    manifest = f"""
        augeas {{ 'harmless': {edit} 'set X11Forwarding no' }}
        augeas {{ 'shut': {edit} 'set DenyUsers/1 root' }}
    """
    for flags in (["--noop"], []):
        report = Runs(orch, host)(manifest, *flags, code=1)
        assert report.having("failed") == ["Augeas[shut]"]
        assert "would lock orch out" in report.message("Augeas[shut]")
    assert host.read("/etc/ssh/test.conf").strip() == "X11Forwarding no"


def test_the_library_is_waited_for(orch, host):
    runs = Runs(orch, host)
    library = host.output("readlink -f /usr/lib/*/libaugeas.so.0")
    host.run(f"mv {library} /srv/library; echo 192.0.2.1 old >/etc/hosts")
    manifest = "augeas { 'a': context => '/files/etc/hosts', changes => 'set 1/canonical new' }"
    assert runs(manifest, "--noop").having("deferred") == ["Augeas[a]"]
    assert "install libaugeas0" in runs(manifest, code=1).message("Augeas[a]")

    runs(f"{manifest} file {{ '{library}': source => '/srv/library' }}")

    assert host.read("/etc/hosts") == "192.0.2.1 new\n"


def test_the_oldest_python(orch, host):
    host.install_python("3.6")
    host.run("echo 192.0.2.1 old >/etc/hosts; touch /srv/old; useradd gone")
    Runs(orch, host)("""
        augeas { 'a': changes => 'set /files/etc/hosts/1/canonical new', schedule => daily }
        tidy { '/srv': recurse => 1, matches => 'o[a-m]d' }
        resources { 'user': purge => true }
        file { '/srv': audit => all }
    """)
    assert host.read("/etc/hosts") == "192.0.2.1 new\n"
    assert host.succeeds("! id gone && ! test -e /srv/old")
