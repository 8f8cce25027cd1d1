"""cron, host, mount, mailalias and nagios_* on a real host."""

import pytest

from orchestrator.catalog.types import nagios
from tests.lab import require
from tests.runs import Runs

pytestmark = pytest.mark.slow


def test_cron_takes_over_puppets_jobs(runs):
    require("crontab")
    runs.host.add_user("guest")
    kept = "MAILTO=ops\n# mine\n0 5 * * * /bin/unnamed\n"
    old = kept + "# Puppet Name: old\nA=1\n5 4 * * * /bin/old\n"
    runs.host.run("crontab -u guest -", input=old)
    manifest = """
        Cron { user => 'guest', ensure => %s }
        cron { 'old': minute => [0, '10-20/5'], weekday => 'Friday', environment => 'B=2' }
        cron { 'new': command => '/bin/new', special => 'daily' }
    """
    unnamed = "cron { 'same': command => '/bin/unnamed', hour => 5 }"

    runs.converge(manifest % "present" + unnamed, "crontab -u guest -l")
    assert runs.host.run("crontab -u guest -l").stdout == kept + (
        "# Puppet Name: old\nB=2\n0,10-20/5 4 * * 5 /bin/old\n# Puppet Name: new\n@daily /bin/new\n"
    )
    runs(manifest % "absent")
    assert runs.host.run("crontab -u guest -l").stdout == kept


def test_resources_wait_for_their_user_program_and_folder(runs):
    require("crontab")
    runs.host.run("mv /usr/bin/crontab /usr/bin/crontab.later")
    manifest = """
        cron { 'late': command => '/bin/true', user => 'late' }
        host { 'late': ip => '192.0.2.1', target => '/srv/late/hosts' }
        exec { '/bin/mv /usr/bin/crontab.later /usr/bin/crontab': creates => '/usr/bin/crontab' }
        exec { '/usr/sbin/useradd -m late': creates => '/home/late' }
        file { '/srv/late': ensure => directory }
    """
    runs.converge(manifest, "cat /srv/late/hosts")
    assert "* * * * * /bin/true" in runs.host.output("crontab -u late -l")


def test_hosts_aliases_and_nagios_objects(runs):
    service = "define service {\n\t_naginator_name   ping\n\tnotes   old\n\tuse   generic\n}\n"
    runs.host.write("/etc/objects.cfg", "# HEADER\n" + service)
    runs.host.write("/etc/aliases", "root: admin\n")
    hosts = runs.host.read("/etc/hosts")
    manifest = """
        $ensure = %s
        host { 'db.test': ensure => $ensure, ip => '192.0.2.7', host_aliases => 'db' }
        mailalias { 'ops': ensure => $ensure, recipient => ['root', '|/bin/log a,b'] }
        mailalias { 'all': ensure => $ensure, file => '/etc/all' }
        nagios_service { 'ping': ensure => $ensure, notes => 'a;b', use => absent,
          contacts => ['x', 'y'], target => '/etc/objects.cfg', mode => '0640', owner => 'daemon' }
    """

    runs.converge(manifest % "present", "cat /etc/hosts /etc/aliases /etc/objects.cfg")
    assert runs.host.output("getent hosts db").split() == ["192.0.2.7", "db.test", "db"]
    assert runs.host.read("/etc/aliases") == (
        'root: admin\nops: root,"|/bin/log a,b"\nall: :include: /etc/all\n'
    )
    assert " ".join(runs.host.read("/etc/objects.cfg").split()) == (
        r"# HEADER define service { _naginator_name ping notes a\;b contacts x,y }"
    )
    assert runs.host.output("stat -c %a:%U /etc/objects.cfg") == "640:daemon"

    assert "-ops: root" in runs(manifest % "absent", "--diff").outcome.stdout
    assert runs.host.read("/etc/hosts") == hosts
    assert runs.host.read("/etc/aliases") == "root: admin\n"
    assert runs.host.read("/etc/objects.cfg") == "# HEADER\n"


def test_every_nagios_type_works(runs):
    attributes = "use => 'generic', target => '/etc/nagios_objects.cfg'"
    manifest = "".join(f"{kind.name} {{ 'one': {attributes} }}\n" for kind in nagios.TYPES)
    runs.converge(manifest, "cat /etc/nagios_objects.cfg")
    assert runs.host.read("/etc/nagios_objects.cfg").count("define ") == 14


def test_mount_remount_and_remove(runs):
    runs.host.write("/etc/fstab", "# table\n")
    manifest = """
        file { '/srv/my disk/inside': content => 'x' }
        mount { '/srv/my disk/': ensure => mounted, device => 'tmpfs', fstype => 'tmpfs',
          options => 'size=%s', atboot => true }
        file { '/srv/my disk': ensure => directory }
    """
    options = "findmnt -no OPTIONS '/srv/my disk'"

    runs.converge(manifest % "1m", options)
    runs(manifest % "2m")
    assert "size=2048k" in runs.host.output(options)
    assert (
        runs.host.read("/etc/fstab") == "# table\ntmpfs\t/srv/my\\040disk\ttmpfs\tsize=2m\t0\t0\n"
    )
    runs.host.run("mount -o remount,size=3m '/srv/my disk'")
    runs(manifest % "2m" + "exec { '/bin/true': notify => Mount['/srv/my disk/'] }")
    assert "size=2048k" in runs.host.output(options)

    runs("mount { '/srv/my disk': ensure => absent }")
    assert runs.host.read("/etc/fstab") == "# table\n"
    assert runs.host.output("ls -A '/srv/my disk'") == ""


def test_they_run_on_the_oldest_python(orch, host):
    require("crontab")
    host.install_python("3.6")
    report = Runs(orch, host)(
        """
        cron { 'a': command => '/bin/true', hour => 1 }
        host { 'a': ip => '192.0.2.1' }
        mailalias { 'a': recipient => '|/bin/cat' }
        mount { '/mnt': ensure => mounted, device => 'tmpfs', fstype => 'tmpfs' }
        nagios_host { 'a': alias => 'The first', target => '/etc/a.cfg' }
        """
    )
    assert len(report.having("changed")) == 5
    assert "The first" in host.read("/etc/a.cfg")


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('cron { "a": command => "x\\n* * * * * y" }', "'command' must be"),
        ("cron { 'a': command => 'x', hour => 24 }", "'hour' must be"),
        ('host { "a": ip => "::1", comment => "x\\n::2 b" }', "'comment' must be"),
        ('mailalias { "a": recipient => "x\\nb: c" }', "'recipient' must be"),
        ('nagios_host { "a": notes => "x\\n}" }', "'notes' must be"),
    ],
)
def test_bad_values_are_refused(runs, manifest, message):
    runs.orch.write("site.pp", manifest)
    outcome = runs.orch("run", "-t", runs.host.name, "--format", "json")
    assert outcome.code != 0
    assert message in outcome.stdout + outcome.stderr
