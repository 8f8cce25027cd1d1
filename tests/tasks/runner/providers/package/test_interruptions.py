"""Real transactions that lose their runner, or are killed, while a package's script runs."""

import signal

import pytest

from tests.lab.host import wait_until
from tests.tasks.runner.providers.package.managers import each

MANIFEST = """
    package { 'lab-app': ensure => '%s' }
    ~> exec { '/bin/echo >>/srv/refreshes': refreshonly => true }
"""
# The script that waits, and all that stands between it and the runner.
KILL = """
pid=$(cat /run/waiting) && [ -n "$pid" ] || exit 1
while [ "$pid" -gt 1 ]; do
  case $(ps -o comm= -p $pid) in python3|sshd*) break;; esac
  doomed="$pid $doomed"; pid=$(ps -o ppid= -p $pid)
done
kill -s KILL $doomed
"""


def gate(name):
    """A script that waits while /run/NAME exists, and then notes that it ran to its end."""
    wait = f"while [ -e /run/{name} ]; do echo $$ >/run/waiting; sleep 0.1; done"
    return f'{wait}; echo "$1" >/srv/{name}'


def publish(site, *versions):
    before, after, leave = ("preinst", "postinst", "postrm")
    if not site.is_debian:
        before, after, leave = ("pre", "post", "postun")
    site.repo.add("lab-lib", scripts={after: gate("lib")}, files={"/opt/lib": "lib"})
    for version in versions:
        scripts = {before: gate("before"), after: gate("after"), leave: gate("leave")}
        files = {"/opt/app": version}
        site.repo.add("lab-app", version, requires=["lab-lib"], scripts=scripts, files=files)


def start_and_stop_at(site, name, manifest):
    site.host.run(f"rm -f /run/waiting /srv/*; touch /run/{name}")
    process = site.start(manifest)
    wait_until(lambda: site.host.exists("/run/waiting") or process.poll() is not None, name, 120)
    return process


def kill_at(site, name, manifest):
    process = start_and_stop_at(site, name, manifest)
    wait_until(lambda: site.host.succeeds(KILL), "the kill")
    site.orch.finish(process, code=1)
    site.host.remove(f"/run/{name}")


@each("apt", "dnf4", "dnf5", "zypper", cheap=["apt"])
def test_after_ctrl_c_the_transaction_goes_on_and_the_next_run_waits(site):
    host, manifest = site.host, MANIFEST % "present"
    publish(site, "1.0")
    process = start_and_stop_at(site, "lib", manifest)
    process.send_signal(signal.SIGINT)
    site.orch.finish(process)

    host.restart_sshd(config="SetEnv ORCH_PACKAGE_LOCK_TIMEOUT=0.2")
    assert "an earlier run began" in site.run(manifest, code=1).message("Package[lab-app]")
    host.restart_sshd(config="")
    process = site.start(manifest)
    host.remove("/run/lib")
    site.orch.finish(process, code=0)

    assert site.installed() == ["lab-app 1.0", "lab-lib 1.0"]
    assert host.exists("/srv/lib")
    assert host.read("/srv/refreshes") == "\n"


@each("apt")
def test_a_hold_is_put_back_though_the_runner_is_killed(site):
    publish(site, "1.0", "2.0")
    site.run("package { 'lab-app': ensure => '1.0', mark => hold }")
    process = start_and_stop_at(site, "after", MANIFEST % "2.0")
    site.host.run("kill -s KILL $(pgrep -f '^python3 -IBS')")
    site.orch.finish(process)
    site.host.remove("/run/after")

    wait_until(lambda: site.host.output("apt-mark showhold") == "lab-app", "the hold")
    assert site.installed() == ["lab-app 2.0", "lab-lib 1.0"]


@each("apt", "dnf4", "dnf5", "zypper", cheap=["apt"])
@pytest.mark.slow
def test_an_install_that_was_killed_is_finished(site):
    host, manifest = site.host, MANIFEST % "present"
    publish(site, "1.0")
    kill_at(site, "after", manifest)

    assert site.run(manifest, "--noop").statuses["Package[lab-app]"] == "noop"
    assert not host.exists("/srv/after")
    site.run(manifest)

    assert site.installed() == ["lab-app 1.0", "lab-lib 1.0"]
    assert host.read("/srv/after") == ("configure\n" if site.is_debian else "1\n")
    assert host.read("/srv/refreshes") == "\n"
    assert site.run(manifest).statuses == {}


@each("apt", "dnf4", "dnf5", "zypper")
@pytest.mark.parametrize("moment", ["before", "after"])
def test_an_upgrade_that_was_killed_is_finished(site, moment):
    publish(site, "1.0", "2.0", "3.0")
    site.run("package { 'lab-app': ensure => '1.0', mark => hold }")
    kill_at(site, moment, MANIFEST % "2.0")

    site.run(MANIFEST % "2.0")

    assert site.installed() == ["lab-app 2.0", "lab-lib 1.0"]
    assert site.host.exists("/srv/after")
    assert (site.host.read("/opt/app"), site.host.read("/srv/refreshes")) == ("2.0", "\n")
    assert site.host.output("apt-mark showhold") == ("lab-app" if site.is_debian else "")


@each("apt", "dnf4")
def test_what_was_killed_can_be_removed_and_a_killed_removal_is_finished(site):
    publish(site, "1.0")
    kill_at(site, "before", MANIFEST % "present")
    site.run(MANIFEST % "absent")
    assert not any("lab-app" in line for line in site.installed())

    site.run(MANIFEST % "present")
    kill_at(site, "leave", MANIFEST % "absent")
    site.run(MANIFEST % "absent")
    assert site.installed() == ["lab-lib 1.0"]
    assert site.host.exists("/srv/leave")


@each("apt")
def test_a_dpkg_that_someone_else_interrupted_is_repaired(site):
    publish(site, "1.0")
    site.repo.add("lab-other")
    site.host.run("apt-get update; touch /run/before")
    site.host.run("setsid apt-get -y -o Dpkg::Use-Pty=0 install lab-app >/dev/null 2>&1 &")
    wait_until(lambda: site.host.exists("/run/waiting") and site.host.succeeds(KILL), "the kill")
    site.host.remove("/run/before")

    site.run("package { 'lab-other': }")

    assert site.installed() == ["lab-app 1.0", "lab-lib 1.0", "lab-other 1.0"]


@each("apt")
def test_a_refresh_is_not_lost_when_another_package_fails_the_transaction(site):
    site.repo.add("lab-app")
    site.repo.add("lab-faulty", scripts={"postinst": "exit 1"})
    site.run("package { 'lab-faulty': }", code=1)
    site.run(MANIFEST % "present", code=1)
    assert "lab-app 1.0" in site.installed()

    site.run(MANIFEST % "present")
    assert site.host.read("/srv/refreshes") == "\n"
    site.run("package { 'lab-faulty': ensure => purged }")
    assert site.installed() == ["lab-app 1.0"]
