import pytest

from tests.transports.running import Ran, run_once, ssh_options
from transports.errors import EscalationError


@pytest.fixture(scope="module")
def host(shared_sid_host):
    host = shared_sid_host
    host.add_user("free", sudo="nopasswd")
    for name in ("asked", "stars", "limited"):
        host.add_user(name, password="s3cret", sudo="password")
    host.add_user("stranger", password="s3cret")
    host.write("/etc/sudoers.d/limited", "limited ALL=(ALL) /usr/bin/id\n", 0o440)
    host.add_user("listed")
    host.write("/etc/sudoers.d/listed", "listed ALL=(ALL) NOPASSWD: /usr/bin/id\n", 0o440)
    # Ubuntu turns this on, which echoes a star for each character.
    host.write("/etc/sudoers.d/rules", "Defaults:stars pwfeedback\n", 0o440)
    return host


@pytest.mark.parametrize(
    "settings",
    [
        {"user": "free"},
        {"user": "free", "sudo_password": "unneeded"},
        {"user": "free", "tty": True},
        {"user": "free", "run_as_command": ["sudo", "-Hnu"]},
        {"user": "free", "run_as_command": ["sudo", "-i", "-u"]},
        {"user": "free", "run_as_command": ["sudo", "-s", "-u"]},
        {"user": "asked", "sudo_password": "s3cret"},
        {"user": "asked", "sudo_password": "s3cret", "tty": True},
        {"user": "stars", "sudo_password": "s3cret"},
        {"user": "stars", "sudo_password": "s3cret", "tty": True},
    ],
    ids=str,
)
async def test_the_script_gets_its_own_stdin_and_no_password(host, settings):
    options = ssh_options(host, run_as="root", **settings)
    assert await run_once(options, "id -un; pwd; cat", b"in") == Ran(b"root\n/root\nin")


@pytest.mark.parametrize(
    ("settings", "code", "message"),
    [
        ({"user": "asked"}, "NO_PASSWORD", "set 'sudo-password'"),
        ({"user": "asked", "sudo_password": "wrong"}, "BAD_PASSWORD", "not accepted"),
        ({"user": "stars", "sudo_password": "wrong", "tty": True}, "BAD_PASSWORD", "not accepted"),
        ({"user": "stars", "sudo_password": "wrong"}, "BAD_PASSWORD", "not accepted"),
        ({"user": "listed"}, "SUDO_DENIED", "only certain commands"),
        ({"user": "stranger", "sudo_password": "s3cret"}, "SUDO_DENIED", "stranger"),
        ({"user": "limited", "sudo_password": "s3cret"}, "SUDO_DENIED", "limited"),
        ({"user": "asked", "run_as_command": ["sudo", "-Su"]}, "NO_PASSWORD", "cannot answer"),
    ],
    ids=str,
)
async def test_a_refusal_names_its_cause(host, settings, code, message):
    with pytest.raises(EscalationError, match=message) as raised:
        await run_once(ssh_options(host, run_as="root", **settings))
    assert raised.value.issue_code == code
    assert "printf" not in str(raised.value)
    assert "*" not in str(raised.value)
    assert str(raised.value).isprintable()


def test_a_catalog_is_applied_and_the_way_in_is_seen(orch, host):
    orch.use(host, ssh={"user": "asked", "run-as": "root", "sudo-password": "s3cret"})
    manifest = "file { '/root/made': content => 'x' } service { 'ssh': ensure => stopped }"
    assert "would lock orch out" in orch("run", "-t", "web1", "-e", manifest, code=1).stdout
    assert host.read("/root/made") == "x"
