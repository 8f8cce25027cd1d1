"""Passwords, passphrases and codes, on both connections."""

import asyncio
import os
import threading
from pathlib import Path

import asyncssh
import pytest

from tests.lab import require
from tests.lab.parts import call
from tests.transports.running import Ran, open_shell, run_once, run_together, ssh_options
from transports.errors import AuthenticationError, TransportError

SSHD = """KexAlgorithms curve25519-sha256
Match User both
  AuthenticationMethods publickey,password
"""


@pytest.fixture(scope="module")
def host(shared_lab):
    host = shared_lab.host(sshd_config=SSHD)
    host.add_user("dev", password="s3cret", key=False)
    host.add_user("both", password="s3cret")
    return host


@pytest.fixture(scope="module")
def bastion(host):
    """A jump host that wants the code 123456. sshd would need a PAM module for that."""

    class Server(asyncssh.SSHServer):
        def kbdint_auth_supported(self):
            return True

        def get_kbdint_challenge(self, *_):
            return "", "", "", [("Verification code: ", False)]

        def validate_kbdint_response(self, _, responses):
            return list(responses) == ["123456"]

        def connection_requested(self, address, *_):
            return address == host.address

    async def listen():
        keys = [str(host.lab.host_key)]
        return await asyncssh.create_server(Server, host.lab.address, 0, server_host_keys=keys)

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    (thread := threading.Thread(target=loop.run_forever)).start()
    yield f"ops@{host.lab.address}:{server.get_port()}"
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    server.close()
    loop.run_until_complete(server.wait_closed())
    loop.close()


def answering(answer, asked):
    return lambda prompt: asked.append(prompt) or answer


async def test_a_jump_host_asks_for_its_code_once(host, bastion, native_ssh):
    options, asked = ssh_options(host, proxyjump=bastion, native_ssh=native_ssh), []
    assert await run_together([options] * 3, ask_secret=answering("123456", asked)) == ["root"] * 3
    assert [prompt.endswith("Verification code: ") for prompt in asked] == [True]


async def test_batch_mode_asks_nothing(host, bastion, native_ssh):
    options = ssh_options(host, proxyjump=bastion, native_ssh=native_ssh, batch_mode=True)
    with pytest.raises(AuthenticationError, match="Jump host"):
        await run_once(options, ask_secret=pytest.fail)


async def test_a_second_factor_is_asked_for(host, native_ssh):
    options = ssh_options(host, user="both", native_ssh=native_ssh)
    assert await run_once(options, ask_secret=lambda _: "s3cret") == Ran(b"both\n")


async def test_a_missing_password_is_neither_asked_for_nor_guessed(host, native_ssh):
    asked, before = [], host.sshd_log.count("Failed password")
    with pytest.raises(AuthenticationError, match=r"dev@"):
        await run_once(
            ssh_options(host, user="dev", native_ssh=native_ssh), ask_secret=asked.append
        )
    assert (asked, host.sshd_log.count("Failed password")) == ([], before)


async def test_ssh_tries_a_wrong_password_once(host):
    before = host.sshd_log.count("Failed password")
    with pytest.raises(AuthenticationError, match=r"dev@"):
        await run_once(ssh_options(host, user="dev", password="wrong", native_ssh=True))
    assert host.sshd_log.count("Failed password") == before + 1


async def test_the_password_is_on_no_command_line_and_in_no_file(host, tmp_path):
    (wrapper := tmp_path / "wrapper").write_text(
        f'#!/bin/sh\n{{ echo "$@"; env; }} >>{tmp_path}/seen\nexec ssh "$@"'
    )
    wrapper.chmod(0o755)
    options = ssh_options(host, user="dev", password="s3cret", ssh_command=str(wrapper))
    async with open_shell(options) as shell:
        seen = (tmp_path / "seen").read_text()
        folder = Path(seen.partition("ORCH_ASKPASS=")[2].split("\n")[0])
        left = {file.name: file for file in folder.iterdir()}
        assert sorted(left) == ["log", "socket", "stderr"]
        assert "s3cret" not in seen + left["log"].read_text() + left["stderr"].read_text()
        assert shell.admission.by_password
    assert not folder.exists()


async def test_a_proxy_command_is_not_given_the_targets_password(host, ssh_folder):
    login = f"-F /dev/null -oUserKnownHostsFile={host.lab.known_hosts} -p %p dev@%h"
    (ssh_folder / "config").write_text(f"ProxyCommand ssh {login} -W %h:%p")
    before = host.logins
    with pytest.raises(TransportError, match="nobody answered"):
        await run_once(ssh_options(host, user="dev", password="s3cret", native_ssh=True))
    assert host.logins == before


async def test_ssh_asks_for_a_passphrase_once(host):
    host.authorize(key := host.lab.new_key("phrase"))
    options, asked = ssh_options(host, private_key=str(key), native_ssh=True), []
    assert await run_together([options] * 3, ask_secret=answering("phrase", asked)) == ["root"] * 3
    assert len(asked) == 1


@pytest.mark.slow
async def test_a_key_on_a_token(host, ssh_folder, tmp_path, monkeypatch):
    require("softhsm2-util")
    (tmp_path / "tokens").mkdir()
    (tmp_path / "softhsm.conf").write_text(f"directories.tokendir = {tmp_path}/tokens\n")
    monkeypatch.setenv("SOFTHSM2_CONF", os.fspath(tmp_path / "softhsm.conf"))
    host.authorize(key := host.lab.new_key(kind="ecdsa"))
    asyncssh.read_private_key(key).write_private_key(tmp_path / "key", "pkcs8-pem")
    token = ["softhsm2-util", "--label", "test", "--pin", "4711"]
    call(*token, "--init-token", "--free", "--so-pin", "4711")
    call(*token, "--import", tmp_path / "key", "--token", "test", "--id", "01")
    (ssh_folder / "config").write_text("PKCS11Provider /usr/lib/softhsm/libsofthsm2.so")
    options, asked = ssh_options(host, private_key=None), []
    assert await run_together([options] * 3, ask_secret=answering("4711", asked)) == ["root"] * 3
    assert asked == ["Enter PIN for 'test': "]
