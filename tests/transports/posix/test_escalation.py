import pytest

from tests.transports.running import Ran, open_shell, run, run_once, ssh_options
from transports.errors import EscalationError

# A stand-in for Kerberos PAM: it prompts in its own words, then leaves the rest to sudo.
WRAPPER = """#!/bin/sh
printf 'Password for free@EXAMPLE.ORG: ' >&2
read -r password; [ "$password" = s3cret ] || exit 1
shift 3; exec sudo "$@"
"""
# A stand-in for a sudo whose `pwfeedback` leaves its stars on the line.
STARRY = """#!/bin/sh
printf %s "$3" >&2; read -r password; echo "$password" | tr -c '\\n' '*' >&2
printf 'sudo: Authentication failed, try again.\\n%s' "$3" >&2; read -r password
"""


@pytest.fixture(scope="module")
def host(shared_host):
    shared_host.add_user("free", sudo="nopasswd")
    for name in ("asked", "console"):
        shared_host.add_user(name, password="s3cret", sudo="password")
    shared_host.add_user("nobody2", password="s3cret")
    for name in ("limited", "listed", "mixed"):
        shared_host.add_user(name, password="s3cret")
    for shell in ("bash", "dash", "zsh", "tcsh", "fish"):
        shared_host.run(f"useradd -m -s /usr/bin/{shell} in-{shell}")
    shared_host.write("/usr/bin/starry-sudo", STARRY, 0o755)
    rules = (
        "Defaults lecture=always\nDefaults:console requiretty\n"
        "limited ALL=(ALL) /usr/bin/id\n"
        "listed ALL=(ALL) NOPASSWD: /usr/bin/id\n"
        "mixed ALL=(ALL) ALL, NOPASSWD: /usr/bin/id\n"
    )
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


@pytest.mark.parametrize(
    ("command", "shell"),
    [
        *[("sudo -i -u", shell) for shell in ("bash", "dash", "zsh", "tcsh", "fish")],
        *[("sudo su -", shell) for shell in ("bash", "tcsh", "fish")],
        ("sudo -s -u", "bash"),
        ("sudo -i sudo -niu", "bash"),
        ("sudo -i su", "bash"),
        ("sudo runuser -u", "bash"),
        ("sudo /usr/sbin/runuser -l", "bash"),
    ],
)
async def test_commands_that_pass_through_another_shell(host, command, shell):
    user = f"in-{shell}"
    options = ssh_options(host, user="free", run_as=user, run_as_command=command.split())
    async with open_shell(options) as opened:
        script = 'id -un; echo "$A"; cat; exit 3'
        ran = await run(opened, script, b"in", env={"A": "$a `b` \\"}, users_shell=True)
    assert ran == Ran(f"{user}\n$a `b` \\\nin".encode(), code=3)


async def test_an_error_hides_the_length_of_the_password(host):
    settings = {"user": "asked", "sudo_password": "wrong", "sudo_executable": "starry-sudo"}
    with pytest.raises(EscalationError, match=r"not accepted \(sudo: Authentication failed"):
        await run_once(ssh_options(host, run_as="root", **settings))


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
        ({"user": "limited", "password": "s3cret"}, "SUDO_DENIED", "only certain commands"),
        ({"user": "listed"}, "SUDO_DENIED", "only certain commands .*NOPASSWD: /usr/bin/id"),
        ({"user": "listed", "run_as_command": ["sudo", "-inu"]}, "SUDO_DENIED", "only certain"),
        ({"user": "mixed"}, "NO_PASSWORD", "set 'sudo-password'"),
        ({"user": "console", "password": "s3cret"}, "SUDO_DENIED", "tty: true"),
        ({"user": "free", "sudo_executable": "dzdo"}, "SUDO_DENIED", "dzdo: not found"),
        ({"user": "asked", "run_as_command": ["sudo", "-Su"]}, "NO_PASSWORD", "cannot answer"),
    ],
)
async def test_a_refusal_names_its_cause(host, settings, code, message):
    with pytest.raises(EscalationError, match=message) as raised:
        await run_once(ssh_options(host, run_as="root", **settings))
    assert raised.value.issue_code == code
