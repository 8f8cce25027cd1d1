import pytest

from tests.transports.running import Ran, open_shell, run, run_once, ssh_options
from transports.errors import EscalationError

# A stand-in for Kerberos PAM: it prompts in its own words, then leaves the rest to sudo.
WRAPPER = """#!/bin/sh
printf 'Password for free@EXAMPLE.ORG: ' >&2
read -r password; [ "$password" = s3cret ] || exit 1
shift 3; exec sudo "$@"
"""


@pytest.fixture(scope="module")
def host(shared_host):
    shared_host.add_user("free", sudo="nopasswd")
    for name in ("asked", "console"):
        shared_host.add_user(name, password="s3cret", sudo="password")
    shared_host.add_user("nobody2", password="s3cret")
    rules = "Defaults lecture=always\nDefaults:console requiretty\n"
    shared_host.write("/etc/sudoers.d/rules", rules, 0o440)
    return shared_host


@pytest.mark.parametrize(
    "settings",
    [
        {"user": "free"},
        {"user": "free", "sudo_password": "unneeded"},
        {"user": "asked", "sudo_password": "s3cret"},
        {"user": "asked", "password": "s3cret"},
        {"user": "console", "password": "s3cret", "tty": True},
        {"user": "free", "run_as_command": ["sudo", "-Hnu"]},
        {"user": "root", "sudo_executable": "/not/needed"},
    ],
)
async def test_the_script_gets_its_own_stdin_and_no_password(host, settings):
    options = ssh_options(host, run_as="root", **settings)
    assert await run_once(options, "id -un; pwd; cat", b"in") == Ran(b"root\n/root\nin")


async def test_run_as_on_a_start_beats_the_configured_user(host):
    async with open_shell(ssh_options(host, user="free", run_as="root")) as shell:
        assert await run(shell, "id -un", run_as="nobody") == Ran(b"nobody\n")


async def test_answers_a_prompt_in_other_words(host):
    host.write("/usr/bin/other-sudo", WRAPPER, 0o755)
    options = ssh_options(
        host, user="free", run_as="root", sudo_password="s3cret", sudo_executable="other-sudo"
    )
    assert await run_once(options, "id -un; cat") == Ran(b"root\n")


@pytest.mark.parametrize(
    ("settings", "code", "message"),
    [
        ({"user": "asked"}, "NO_PASSWORD", "set 'sudo-password'"),
        ({"user": "asked", "sudo_password": "wrong"}, "BAD_PASSWORD", "not accepted"),
        ({"user": "nobody2", "password": "s3cret"}, "SUDO_DENIED", "not in the sudoers file"),
        ({"user": "console", "password": "s3cret"}, "SUDO_DENIED", "tty: true"),
        ({"user": "free", "sudo_executable": "dzdo"}, "SUDO_DENIED", "dzdo: not found"),
        ({"user": "asked", "run_as_command": ["sudo", "-Su"]}, "NO_PASSWORD", "cannot answer"),
    ],
)
async def test_a_refusal_names_its_cause(host, settings, code, message):
    with pytest.raises(EscalationError, match=message) as raised:
        await run_once(ssh_options(host, run_as="root", **settings))
    assert raised.value.issue_code == code
