"""Edits that must be made in place, and what follows when one is cut short."""

import pytest

from tests.lab.host import wait_until
from tests.runs import Runs

pytestmark = pytest.mark.slow


KEY = "type => 'ssh-rsa', key => 'AAAA'"
EDITORS = {
    "line": "file_line { 'NAME': path => 'PATH', line => 'NAME' }",
    "ini": "ini_setting { 'NAME': path => 'PATH', setting => a, value => 'NAME' }",
    "item": "ini_subsetting { 'NAME': path => 'PATH', setting => a, subsetting => 'NAME' }",
    "host": "host { 'NAME': target => 'PATH', ip => '192.0.2.1' }",
    "alias": "mailalias { 'NAME': target => 'PATH', recipient => a }",
    "fstab": "mount { '/NAME': ensure => present, target => 'PATH', device => a, fstype => b }",
    "nagios": "nagios_host { 'NAME': target => 'PATH', address => a }",
    "known": f"sshkey {{ 'NAME': target => 'PATH', {KEY} }}",
    "key": f"ssh_authorized_key {{ 'NAME': target => 'PATH', user => root, {KEY} }}",
    "whole": "file { 'PATH': content => 'NAME', mode => '0640' }",
}
# Stands in for Python: the runner is killed at the Nth call that alters /srv/conf, and a write
# gets half of its bytes through.
MORTAL_PYTHON = """#!/bin/sh
exec python3 -IBS -X utf8 -c "
import os
left = int(open('/etc/last-step').read())
def mortal(call):
    def count(file, *args):
        global left
        if os.path.samestat(os.fstat(file), os.stat('/srv/conf')):
            left -= 1
            if left == 0:
                if call is write: write(file, args[0][: len(args[0]) // 2])
                os.kill(os.getpid(), 9)
        return call(file, *args)
    return count
write = os.write
for name in 'write ftruncate fsync'.split():
    setattr(os, name, mortal(getattr(os, name)))
$5" "$6"
"""


def test_an_edit_reaches_every_view(runs):
    host = runs.host
    names = [f"{editor}-{view}" for editor in EDITORS for view in ("hard", "bound", "point")]
    host.run(
        f"""set -e; mkdir '/srv/a b' /srv/view; cd '/srv/a b'
        for name in {" ".join(names)}; do echo '# old' | tee $name >../view/$name; done
        for name in *-hard; do ln -f $name ../view/$name; done
        for name in *-point; do mount -n --bind ../view/$name $name; done
        setsid unshare -m sh -c 'for name in *-bound; do mount -n --bind $name ../view/$name; done
            echo $$ >/run/container; exec sleep 600' >/dev/null 2>&1 &"""
    )
    wait_until(lambda: host.succeeds("test -s /run/container"), "the container")
    manifest = "\n".join(
        EDITORS[name.split("-")[0]].replace("PATH", f"/srv/a b/{name}").replace("NAME", name)
        for name in names
    )

    runs.converge(manifest, "cat /srv/a*/*")

    stale = "cd /proc/$(cat /run/container)/root/srv/view; for f in *; do grep -L $f $f; done; true"
    # As in Puppet, `file` makes a new file, and the other name keeps the old one.
    assert host.output(stale) == "whole-hard"
    assert host.output("stat -c %a /srv/view/whole-point") == "640"
    assert host.output("find /srv /var/lib/orch/rewrites -name '.*' -o -path '*/v1/*'") == ""


def test_a_user_edits_a_file_in_a_folder_of_root(runs):
    host = runs.host
    host.add_user("app")
    host.run(
        """set -e; mkdir /srv/etc; cd /srv/etc; echo old | tee own whole refused >/tmp/shared
        chown app own whole refused; chgrp app /tmp/shared; chmod 660 /tmp/shared"""
    )
    runs.orch.use(host, ssh={"user": "app"})
    report = runs(
        """['/srv/etc/own', '/tmp/shared'].each |$p| { file_line { $p: path => $p, line => new } }
        File { validate_cmd => '/bin/grep -q new %' }
        file { '/srv/etc/whole': content => new, mode => '0600' }
        file { '/srv/etc/refused': content => bad }""",
        code=1,
    )
    assert report.having("failed") == ["File[/srv/etc/refused]"]
    assert host.read("/srv/etc/own") == host.read("/tmp/shared") == "old\nnew\n"
    assert (host.read("/srv/etc/whole"), host.read("/srv/etc/refused")) == ("new", "old\n")
    assert host.output("stat -c '%U %a' /srv/etc/whole /tmp/shared") == "app 600\nroot 660"


OLD = "a = 1234\nb = kept\nc = kept too\n"


def cut_short(orch, host, manifest, step):
    """Leaves /srv/conf as a run that was killed does, and the runs to go on with."""
    host.run("cat >/srv/conf; ln -f /srv/conf /srv/other", input=OLD)
    host.write("/etc/last-step", str(step))
    host.write("/usr/bin/mortal", MORTAL_PYTHON, 0o755)
    runs = Runs(orch, host)
    orch.use(host, ssh={"interpreters": {".py": "/usr/bin/mortal"}})
    assert "signal 9" in runs(manifest, code=1).error
    orch.use(host)
    return runs


def setting(value):
    return f"ini_setting {{ 'a': path => '/srv/conf', setting => a, value => '{value}' }}"


@pytest.mark.parametrize(
    ("value", "step"),
    [
        ("123456789", 2),
        *(pytest.param("123456789", step, marks=pytest.mark.slow) for step in (1, 3, 4)),
        *(pytest.param("1", step, marks=pytest.mark.slow) for step in (1, 2, 3)),
    ],
)
def test_a_rerun_completes_an_edit_that_was_killed(orch, shared_host, value, step):
    runs = cut_short(orch, shared_host, setting(value), step)
    left = shared_host.read("/srv/conf")
    runs(setting(value), "--noop")
    assert shared_host.read("/srv/conf") == left

    runs(setting(value))

    assert shared_host.read("/srv/other") == OLD.replace("1234", value)
    assert shared_host.output("ls -A /var/lib/orch/rewrites/v1") == ""


def test_any_run_restores_half_a_file_but_not_over_a_repair(orch, shared_host):
    runs = cut_short(orch, shared_host, setting("1"), 1)
    assert shared_host.read("/srv/conf") != OLD
    assert "the old content was put back" in runs("notify { 'other': }").outcome.stderr
    assert shared_host.read("/srv/conf") == OLD

    runs = cut_short(orch, shared_host, setting("1"), 1)
    shared_host.run("echo 'd = repaired' >/srv/conf")
    assert "has changed since" in runs(setting("1")).outcome.stderr
    assert shared_host.read("/srv/conf") == "d = repaired\na = 1\n"
