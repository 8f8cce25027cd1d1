"""What is particular to the `ssh` program: its masters, and the user's."""

import os
import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import trio

from tests.lab import wait_until
from tests.transports.running import (
    Ran,
    open_shell,
    read_line,
    run,
    run_once,
    run_together,
    ssh_options,
)
from transports.errors import (
    AuthenticationError,
    ConnectionLostError,
    HostIdentityError,
    TransportError,
    UnreachableError,
)

QUICK = "KexAlgorithms curve25519-sha256"


@pytest.fixture(scope="module")
def host(shared_lab):
    return shared_lab.host(sshd_config=QUICK)


@pytest.fixture(scope="module")
def bastion(shared_lab):
    return shared_lab.host("bastion", sshd_config=QUICK)


def native(host, **options):
    return ssh_options(host, native_ssh=True, **options)


def masters_to(host):
    """The processes that have the host as an argument, and those that ssh has renamed."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_bytes().split(b"\0")
            if b"[mux]" in words[0]:
                log = next(iter(Path(words[0].split()[1].decode()).parent.glob("log")), None)
                words = log.read_bytes().split() if log else []
        except OSError:
            continue
        if host.address.encode() in words:
            found.append(process.name)
    return found


@contextmanager
def users_master(host, ssh_folder):
    """It holds a login that orch could not repeat, as after a one-time code."""
    (config := ssh_folder / "config").write_text(
        f"ControlMaster auto\nControlPath {host.lab.folder}/%C\n"
    )
    argv = ["ssh", *host.lab.ssh_options, "-F", config, f"root@{host.address}"]

    def is_open():
        return subprocess.run([*argv, "-O", "check"], capture_output=True).returncode == 0

    with subprocess.Popen([*argv, "-N"], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(is_open, "the master")
            yield
            assert is_open()
        finally:
            process.terminate()


async def test_one_login_serves_all_scripts_and_ends_with_the_shell(host):
    before = host.logins
    async with open_shell(native(host)) as shell:
        assert await run(shell, "exec >&- 2>&-; exit 255") == Ran(b"", b"", 255)
        assert await run(shell, "echo a; kill -9 0") == Ran(b"a\n", b"", 137)
        async with shell._connection.start("exit 255") as bare:
            assert (await bare.receive(), await bare.wait()) == (None, 255)
        assert masters_to(host)
    assert host.logins == before + 1
    wait_until(lambda: not masters_to(host), "the master to end", 10)


async def test_both_connections_know_how_they_got_in(host, agent):
    subprocess.run(["ssh-add", "-q", host.lab.new_key()], check=True)
    async with open_shell(native(host)) as theirs, open_shell(ssh_options(host)) as ours:
        assert theirs.admission._replace(again=None) == ours.admission._replace(again=None)
        assert len(theirs.admission.spare_keys) == 1


async def test_a_host_that_dies_is_lost_not_failed(lab):
    doomed = lab.host(sshd_config=QUICK)
    async with open_shell(native(doomed)) as shell:
        async with shell.start("sleep 300") as process:
            await trio.to_thread.run_sync(doomed.stop)
            with pytest.raises(ConnectionLostError):
                await process.receive()
        with pytest.raises(ConnectionLostError):
            await run(shell, "true")


@pytest.mark.slow
async def test_keepalives_notice_a_frozen_host(lab, ssh_folder):
    (ssh_folder / "config").write_text("ServerAliveInterval 1\nServerAliveCountMax 1")
    freeze_sshd = "sleep 0.2; kill -STOP $(cut -d' ' -f4 /proc/$PPID/stat); sleep 300"
    async with open_shell(native(lab.host())) as shell, shell.start(freeze_sshd) as process:
        with pytest.raises(ConnectionLostError, match="not responding"):
            await process.receive()


async def test_a_terminal_carries_exact_input(host):
    data = random.Random(1).randbytes(20_000) + b"\n~." + b"x" * 10_000
    script = "test -t 0 && echo tty >&2; cat; exit 3"
    assert await run_once(native(host, tty=True), script, data) == Ran(b"tty\n" + data, b"", 3)


@pytest.mark.slow
@pytest.mark.parametrize("tty", [False, True])
async def test_leaving_ends_the_script_before_its_input(host, tty):
    script = "echo $$; cat >/dev/null && touch /tmp/complete"
    async with open_shell(native(host, tty=tty)) as shell:
        async with shell.start(script) as process:
            pid = await read_line(process)
        wait_until(lambda: not host.exists(f"/proc/{pid}"), "the script to end", 20)
    assert tty or not host.exists("/tmp/complete")


@pytest.mark.parametrize(
    "command", ["ssh", pytest.param("env ssh -oControlPersist=600", marks=pytest.mark.slow)]
)
def test_no_master_outlives_a_killed_controller(host, bastion, ssh_folder, command):
    (ssh_folder / "config").write_text(
        f"ControlMaster auto\nControlPersist 600\nControlPath {host.lab.folder}/%C"
    )
    settings = {"host": host.address, "port": host.port, "user": "root", "host_key_check": False}
    settings |= {"private_key": str(host.lab.key), "ssh_command": command}
    if command == "ssh":
        settings["proxyjump"] = f"root@{bastion.address}:{bastion.port}"
    program = f"""
import trio
from transports.connector import open_connector
from transports.options import SshOptions
async def main():
    async with open_connector() as connector, connector.connect(SshOptions(**{settings})):
        print(flush=True)
        await trio.sleep_forever()
trio.run(main)
"""
    (scratch := host.lab.folder / f"tmp{len(command)}").mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment
    ) as controller:
        controller.stdout.readline()
        running, sockets = masters_to(host), list(scratch.glob("*/socket"))
        controller.kill()
    assert running
    assert len(sockets) == 1 + ("proxyjump" in settings)
    wait_until(
        lambda: not any(Path("/proc", pid, "exe").exists() for pid in running),
        "the masters to end",
        20,
    )
    wait_until(lambda: not masters_to(bastion) and not any(scratch.iterdir()), "the rest to go", 20)


async def test_the_users_master_is_used_and_left_open(host, ssh_folder, native_ssh):
    with users_master(host, ssh_folder):
        before = host.logins
        async with open_shell(ssh_options(host, private_key=None, native_ssh=native_ssh)) as shell:
            assert await run(shell, "id -un") == Ran(b"root\n")
            with pytest.raises(AuthenticationError):
                async with shell.admission.again():
                    pass
        assert host.logins == before


async def test_a_jump_goes_through_the_users_master(host, bastion, ssh_folder, native_ssh):
    with users_master(bastion, ssh_folder):
        before = bastion.logins
        jump = f"root@{bastion.address}:{bastion.port}"
        options = ssh_options(host, proxyjump=jump, native_ssh=native_ssh)
        assert await run_together([options] * 3) == ["root"] * 3
        with pytest.raises(UnreachableError):
            await run_once(
                ssh_options(
                    host, host=host.lab.new_address(), proxyjump=jump, native_ssh=native_ssh
                )
            )
        assert bastion.logins == before


async def test_a_jump_host_is_entered_once(host, bastion):
    before = bastion.logins
    options = native(host, proxyjump=f"root@{bastion.address}:{bastion.port}")
    assert await run_together([options] * 3) == ["root"] * 3
    assert bastion.logins == before + 1


async def test_what_the_config_has_for_a_person_stays_off(host, ssh_folder, tmp_path):
    habits = f"PermitLocalCommand yes\nLocalCommand touch {tmp_path}/ran\n"
    habits += "RemoteCommand tmux\nRequestTTY force\n"
    (ssh_folder / "config").write_text(
        f"{habits}LocalForward {tmp_path}/forward {host.address}:1\nLogLevel QUIET"
    )
    key = {"key-data": host.lab.key.read_text()}
    async with open_shell(native(host, private_key=key)) as shell:
        assert await run(shell, "test -t 0") == Ran(b"", b"", 1)
        assert not any((tmp_path / name).exists() for name in ("ran", "forward"))


@pytest.mark.parametrize("strictness", ["yes", "accept-new", "no"])
async def test_a_changed_key_is_always_refused(host, ssh_folder, strictness, native_ssh):
    (ssh_folder / "config").write_text(f"StrictHostKeyChecking {strictness}")
    (ssh_folder / "known_hosts").write_text(f"* {Path(f'{host.lab.key}.pub').read_text()}")
    with pytest.raises(HostIdentityError, match="has changed"):
        await run_once(ssh_options(host, host_key_check=None, native_ssh=native_ssh))


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"host_key_check": None}, HostIdentityError, "host key is known.*accept-new"),
        ({"port": 1}, UnreachableError, "Connection refused"),
        ({"private_key": "/no/key"}, AuthenticationError, "/no/key: No such file"),
        ({"encryption_algorithms": ["aes128-cbc"]}, TransportError, "Could not agree"),
        ({"ssh_command": "/no/ssh"}, TransportError, "'/no/ssh' could not be run"),
        ({"ssh_command": ["true"]}, TransportError, "must be OpenSSH's client"),
        ({"ssh_command": "ssh -oColour=red"}, TransportError, "Bad configuration option"),
        ({"host": "-oUser=x"}, TransportError, "not safe to pass"),
        ({"user": "a;b"}, TransportError, "not safe to pass"),
    ],
)
async def test_failures_name_their_cause(host, options, kind, message):
    with pytest.raises(kind, match=message):
        await run_once(ssh_options(host, native_ssh=True, **options))


async def test_a_line_that_needs_a_missing_ssh_is_named(host, ssh_folder, monkeypatch):
    (ssh_folder / "config").write_text("\nPKCS11Provider /lib/token.so")
    monkeypatch.setenv("PATH", str(ssh_folder))
    with pytest.raises(TransportError, match="config:2: PKCS11Provider needs the ssh program"):
        await run_once(ssh_options(host))


@pytest.mark.slow
async def test_a_busy_sshd_is_tried_again(lab):
    busy = lab.host(sshd_config=f"MaxStartups 2\n{QUICK}")
    assert await run_together([native(busy)] * 10) == ["root"] * 10
