"""A ProxyCommand, behind a socket. asyncssh's own would feed its stderr into the protocol."""

import os
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress


def local_shell() -> str:
    """ssh runs the config's commands in $SHELL. A service account has no usable one."""
    shell = os.environ.get("SHELL", "")
    return shell if shell.endswith("sh") and os.access(shell, os.X_OK) else "/bin/sh"


class ProxyCommand:
    def __init__(self, command: str) -> None:
        with ExitStack() as opened:
            self._stderr = opened.enter_context(tempfile.TemporaryFile())
            self.socket, theirs = socket.socketpair()
            opened.enter_context(self.socket)
            with theirs:
                # In a session of its own, so that it outlives Ctrl-C long enough to carry our
                # request to end the remote command.
                self._process = subprocess.Popen(
                    [local_shell(), "-c", command],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=self._stderr,
                    start_new_session=True,
                )
            self._opened = opened.pop_all()

    def complaint(self) -> str:
        return " ".join(os.pread(self._stderr.fileno(), 1000, 0).decode(errors="replace").split())

    def end(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._opened.close()
