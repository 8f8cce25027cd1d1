"""The lab's WinRM server on loopback, with Unix programs behind it: Wine would add only time."""

import os
import shlex
import socket
import subprocess

import pytest

from tests.lab.windows.certificates import Authority
from tests.lab.windows.server import WinrmServer


class UnixPrograms:
    def launch(self, line, env, **_):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        # The server kills the descendants of what it launched, and expects that to end then.
        words = ["sh", "-c", '"$@"; exit $?', "sh", *shlex.split(line.removeprefix("cmd.exe /c "))]
        return subprocess.Popen(words, env=os.environ | env, bufsize=0, **pipes)

    def exit_code(self, process):
        return process.wait()


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def serve(authority):
    """Starts servers, and checks afterwards that none saw plain text."""
    servers = []

    def serve(certificate=None, address="127.0.0.1", **settings):
        with socket.create_server((address, 0)) as probe:
            port = probe.getsockname()[1]
        pem = certificate and authority.issue(address, certificate)
        server = WinrmServer(UnixPrograms(), address, port, pem, **settings)
        server.start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.stop()
        assert server.plain_text == []
