"""Changes to the SSH server that orch came in by. Every run here is also a fresh login."""

import pytest

from tests.lab import wait_until
from tests.runs import apply, converge

RESTART = "notify { 'new': } ~> service { '%s': ensure => running%s }"
LOCKOUT = "would lock orch out"
INIT_SCRIPT = """#!/bin/sh
case $1 in
  status) test -e /run/sshd.pid;;
  stop) kill $(cat /run/sshd.pid); while test -e /run/sshd.pid -o -e /run/hold; do sleep .1; done;;
  start) /usr/sbin/sshd -E /var/log/sshd.log;;
esac
"""


def refused(orch, host, manifest, *flags):
    __tracebackhide__ = True
    report = apply(orch, host, manifest, *flags, code=1)
    assert LOCKOUT in report.error
    return report


def state(host, unit):
    return host.output(f"systemctl is-active {unit}; systemctl is-enabled {unit}; true").split()


def main_pid(host):
    return host.output("systemctl show --value -p MainPID ssh")


def drop_in(host, unit, text):
    host.write(f"/etc/systemd/system/{unit}.d/test.conf", text)
    host.run("systemctl daemon-reload")


def test_its_own_sshd_is_restarted_and_not_stopped(orch, systemd_host):
    drop_in(systemd_host, "ssh.service", "[Service]\nKillMode=control-group\n")
    before = main_pid(systemd_host)
    stop = "service { 'sshd': ensure => stopped, require => Service['ssh'] }"
    report = refused(orch, systemd_host, RESTART % ("ssh", "") + stop)
    assert report.statuses["Service[ssh]"] == "changed"
    assert report.owed == []
    assert state(systemd_host, "ssh") == ["active", "enabled"]
    assert main_pid(systemd_host) != before
    assert systemd_host.output("systemctl show --value -p KillMode ssh") == "control-group"


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_every_way_to_end_the_service(orch, lab, trixie_image, suite):
    host = lab.systemd_host(suite=suite)
    host.add_user("deploy", sudo="nopasswd")
    for name in ("needed", "other"):
        host.write(f"/etc/systemd/system/{name}.service", "[Service]\nExecStart=sleep infinity\n")
    drop_in(host, "ssh.service", "[Unit]\nRequires=needed.service\n")
    host.run("systemctl start needed other")
    for manifest in [
        "service { 'ssh': ensure => stopped }",
        "service { 'ssh.service': enable => false }",
        "service { 'sshd': enable => mask }",
        "service { 'needed': ensure => stopped }",
        "service { 'ssh': ensure => stopped, provider => debian }",
        "service { 'x': ensure => stopped, provider => base, pattern => 'sshd.*listener' }",
    ]:
        refused(orch, host, manifest, "--noop")
        refused(orch, host, manifest)
    orch.use(host, ssh={"user": "deploy", "run-as": "root"})
    assert LOCKOUT in orch("run", "-t", "web1", "-e", "service { 'ssh': ensure => stopped }").stdout
    assert state(host, "ssh") == ["active", "enabled"]

    converge(orch, host, "service { ['other', 'ssh.socket']: ensure => stopped, enable => false }")
    apply(orch, host, "service { 'ssh': ensure => stopped, enable => false }", "--allow-lockout")
    assert state(host, "ssh") == ["inactive", "disabled"]


@pytest.mark.slow
def test_a_second_sshd_is_not_the_way_in(orch, systemd_host):
    systemd_host.write(
        "/etc/ssh/second", "Port 2222\nHostKey /etc/ssh/ssh_host_key\nPidFile none\n"
    )
    unit = "[Service]\nExecStart=/usr/sbin/sshd -D -f /etc/ssh/second\n"
    systemd_host.write("/etc/systemd/system/sshd-second.service", unit)
    systemd_host.run("systemctl start sshd-second")
    converge(orch, systemd_host, "service { 'sshd-second': ensure => stopped }")
    assert state(systemd_host, "sshd-second")[0] == "inactive"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "cause"),
    [("$a Nonsense yes", "Nonsense"), (r"s/^\(ListenAddress .*\):.*/\1:2222/", "has the port")],
)
def test_an_sshd_that_would_not_come_back_is_not_restarted(orch, systemd_host, edit, cause):
    # sshd reads its file for each login, so it must be spoilt within the run.
    spoil = (
        f"exec {{ 'spoil': command => ['/bin/sed', '-i.good', '{edit}', '/etc/ssh/sshd_config'] }}"
    )
    before = main_pid(systemd_host)
    report = refused(orch, systemd_host, spoil + "~> service { 'ssh': }")
    assert cause in report.error
    assert main_pid(systemd_host) == before
    systemd_host.run("mv /etc/ssh/sshd_config.good /etc/ssh/sshd_config")
    assert apply(orch, systemd_host, "service { 'ssh': }").statuses == {"Service[ssh]": "changed"}


@pytest.mark.slow
def test_a_socket_in_front_of_the_service(orch, trixie_host):
    host = trixie_host
    drop_in(
        host, "ssh.socket", f"[Socket]\nListenStream=\nListenStream={host.address}:{host.port}\n"
    )
    host.run("systemctl disable --now ssh; systemctl enable --now ssh.socket")
    for attributes in ("ensure => stopped", "enable => false", "enable => mask"):
        refused(orch, host, f"service {{ 'ssh.socket': {attributes} }}")
    refused(orch, host, "service { 'ssh': enable => mask }")
    apply(orch, host, RESTART % ("ssh", ""))

    host.run("systemctl enable ssh")
    both = "service { ['ssh', 'ssh.socket']: enable => false }"
    assert refused(orch, host, both, "--noop").having("failed") == ["Service[ssh.socket]"]
    converge(orch, host, "service { 'ssh.socket': ensure => stopped, enable => false }")
    assert state(host, "ssh.socket") == ["inactive", "disabled"]


@pytest.mark.slow
def test_a_socket_that_starts_an_sshd_for_each_login(orch, trixie_host):
    host = trixie_host
    socket = f"[Socket]\nListenStream={host.address}:{host.port}\nAccept=yes\n"
    host.write("/etc/systemd/system/door.socket", socket)
    service = (
        "[Service]\nExecStart=-/usr/sbin/sshd -i\nStandardInput=socket\nRuntimeDirectory=sshd\n"
    )
    host.write("/etc/systemd/system/door@.service", service + "RuntimeDirectoryPreserve=yes\n")
    host.run("systemctl stop ssh; systemctl start door.socket")
    refused(orch, host, "service { 'door.socket': ensure => stopped }")
    converge(orch, host, "service { 'ssh': enable => false }")


@pytest.mark.slow
def test_an_init_script_restarts_sshd_even_if_orch_dies_between_the_steps(orch, host):
    host.install_python("3.6")
    host.write("/etc/init.d/remote", INIT_SCRIPT, 0o755)
    refused(orch, host, "service { 'remote': ensure => stopped }")
    before = host.read("/run/sshd.pid")
    apply(orch, host, RESTART % ("remote", ""))
    wait_until(lambda: host.exists("/run/sshd.pid"), "sshd")
    assert host.read("/run/sshd.pid") != before

    host.write("/run/hold", "")
    process = orch.start("run", "-t", "web1")
    wait_until(lambda: not host.exists("/run/sshd.pid"), "sshd to stop")
    process.kill()
    orch.finish(process)
    wait_until(lambda: not host.succeeds("pgrep python"), "the runner to end")
    host.remove("/run/hold")
    wait_until(lambda: host.exists("/run/sshd.pid"), "sshd to come back")
