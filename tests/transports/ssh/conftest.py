import os
import subprocess

import pytest

from tests.lab import wait_until


@pytest.fixture
def agent(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("agent") / "socket"
    with subprocess.Popen(["ssh-agent", "-Da", path], stdout=subprocess.DEVNULL) as process:
        wait_until(path.exists, "the agent")
        monkeypatch.setenv("SSH_AUTH_SOCK", str(path))
        yield
        process.terminate()


@pytest.fixture(params=[None, True], ids=["asyncssh", "openssh"])
def native_ssh(request):
    return request.param


@pytest.fixture(scope="module")
def start_agent():
    """Starts an agent on a socket, and hands the other arguments to ssh-add."""
    started = []

    def start(path, *arguments):
        started.append(subprocess.Popen(["ssh-agent", "-Da", path], stdout=subprocess.DEVNULL))
        wait_until(path.exists, "the agent")
        subprocess.run(
            ["ssh-add", "-q", *arguments],
            env={**os.environ, "SSH_AUTH_SOCK": str(path)},
            check=True,
        )

    yield start
    for process in started:
        process.terminate()
        process.wait()
