import pytest

from tests.runs import Runs


@pytest.fixture
def runs(orch, host):
    host.run("mkdir -p /srv/m /srv/one /srv/two; touch /srv/one/1 /srv/two/2; : >/etc/fstab")
    return Runs(orch, host)


def mount(device="a", fstype="tmpfs", options="rw", rest="ensure => mounted"):
    line = f"device => '{device}', fstype => {fstype}, options => '{options}'"
    return f"mount {{ '/srv/m': {line}, {rest} }}"


def mounted(runs, column):
    return runs.host.output(f"findmnt -no {column} /srv/m", check=False)


def hold_open(host):
    """Gives the command that lets go."""
    return "kill " + host.output(
        "exec 3>/srv/m/log; sleep 600 >/dev/null 2>&1 </dev/null & echo $!"
    )


@pytest.mark.slow
def test_a_remount_that_failed_is_owed(runs):
    runs(mount())
    release = hold_open(runs.host)
    for _ in range(2):
        assert "busy" in runs(mount(options="ro"), code=1).message("Mount[/srv/m]")
    runs.host.run(release)
    runs.converge(mount(options="ro"), "findmnt /srv/m")
    assert mounted(runs, "OPTIONS").startswith("ro")


@pytest.mark.slow
def test_a_new_device_is_mounted_or_the_old_one_stays(runs):
    runs(mount("/srv/one", "none", "bind"))
    for _ in range(2):
        report = runs(mount("/srv/missing", "none", "bind,nofail"), code=1)
        assert "since the new one failed" in report.message("Mount[/srv/m]")
        assert runs.host.output("ls /srv/m") == "1"
    runs.converge(mount("/srv/two", "none", "bind"), "ls /srv/m")
    assert runs.host.output("ls /srv/m") == "2"
    assert "orch-mounts" not in runs.host.output("findmnt; ls /run")


@pytest.mark.slow
def test_what_is_busy_or_has_files_in_memory_is_not_exchanged(runs):
    runs(mount())
    release = hold_open(runs.host)
    assert "would destroy" in runs(mount("b"), code=1).message("Mount[/srv/m]")
    runs.host.run("rm /srv/m/log")
    assert "busy" in runs(mount("b"), code=1).message("Mount[/srv/m]")
    runs.host.run(release)
    runs(mount("b"))
    assert mounted(runs, "SOURCE") == "b"
    runs(mount("b", "ramfs"))
    assert mounted(runs, "FSTYPE") == "ramfs"
    runs(mount("c", "ramfs", rest="ensure => defined, atboot => false, blockdevice => '-'"))
    assert mounted(runs, "SOURCE") == "b"


@pytest.mark.slow
def test_another_name_for_the_device_needs_no_unmount(runs):
    runs(mount("/srv/one", "none", "bind"))
    runs.host.run("ln -s one /srv/alias")
    hold_open(runs.host)
    assert runs(mount("/srv/alias", "none", "bind")).having("changed") == ["Mount[/srv/m]"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "changed", [mount("b"), mount(options="ro", rest="ensure => defined, remounts => false")]
)
def test_a_run_killed_after_the_unmount_is_finished(runs, changed):
    runs(mount())
    runs.host.write("/usr/local/bin/umount", '#!/bin/sh\n/bin/umount "$@"; kill -9 $PPID', 0o755)
    runs(changed, code=1)
    runs.host.remove("/usr/local/bin/umount")
    assert mounted(runs, "SOURCE") == ""
    runs.converge(changed, "findmnt /srv/m")
    assert "orch-mounts" not in runs.host.output("findmnt; ls /run")


@pytest.mark.slow
def test_the_logins_key_is_not_hidden(runs):
    memory = "mount { '%s': ensure => mounted, device => tmpfs, fstype => tmpfs }"
    assert "lock orch out" in runs(memory % "/root", code=1).message("Mount[/root]")
    runs(memory % "/var/tmp")
