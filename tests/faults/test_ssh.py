"""Where asyncssh behaves otherwise than OpenSSH, or than one would assume."""

import os
import pwd
import socket
import threading

import pytest
import trio

from tests.faults.wire import Wire
from tests.transports.running import open_shell, run_once, ssh_options
from transports.errors import ConnectionLostError, TransportError


async def test_a_controller_whose_user_has_no_name(shared_host, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": os.environ["HOME"]})
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    assert (await run_once(ssh_options(shared_host), "echo in")).stdout == b"in\n"


async def test_output_that_is_lost_after_the_exit_code_is_no_success(shared_host):
    wire = Wire(shared_host, shared_host.lab.new_address())
    options = ssh_options(shared_host, host=wire.address, host_key_check=False)
    script = "head -c 1500000 /dev/zero; : >/run/written"
    try:
        async with open_shell(options) as shell, shell.start(script) as process:
            while not shared_host.exists("/run/written") or shared_host.succeeds("pgrep -x sleep"):
                await trio.sleep(0.1)
            wire.cut()
            await trio.sleep(0.5)
            with pytest.raises(ConnectionLostError):
                while await process.receive():
                    pass
    finally:
        wire.close()


@pytest.mark.parametrize("greeting", [b"", b"SSH-2.0-odd\r\n"])
@pytest.mark.parametrize("babble", [b"\xff\xfe\n", b"x", b"\0\0\0\x0c\x0a\x14"])
async def test_a_server_that_babbles(shared_host, greeting, babble):
    address = shared_host.lab.new_address()

    def serve():
        with listener.accept()[0] as client, pytest.raises(OSError):
            client.sendall(greeting)
            while True:
                client.sendall(babble * 4096)

    with socket.create_server((address, shared_host.port)) as listener:
        server = threading.Thread(target=serve)
        server.start()
        with pytest.raises(TransportError, match="Could not"):
            await run_once(ssh_options(shared_host, host=address, connect_timeout=1))
        server.join()
