"""The helper's process, and the lines of JSON that pass to and from it.

They travel over a socket of their own, so that nothing which a provider prints can disturb them.
"""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import time
from typing import Any, Dict, List, Sequence

from ..commands import Commands, leave_open
from ..errors import Failure

_KEPT_OUTPUT = 600
_LONGEST_MESSAGE = 48 << 20
_SECONDS_TO_END = 5
_SECONDS_AFTER_TERM = 1


class HelperLost(Failure):
    """It has crashed or was ended. The next request needs a new one."""


class HelperProcess:
    def __init__(self, argv: Sequence[str], env: Dict[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        self._unread = b""
        self._printed = b""
        # Providers choose their programs' locale themselves, as under Puppet.
        environment = Commands().environment({"LC_ALL": os.environ.get("LC_ALL"), **env})
        with theirs:
            self._process = subprocess.Popen(
                [*argv, str(theirs.fileno()), *env],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                env=environment,
                cwd="/",
                start_new_session=True,
            )
        assert self._process.stdout
        self._output = self._process.stdout
        self.is_alive = True
        self._was_asked = False

    def ask(self, request: Dict[str, Any], timeout: float) -> Dict[str, Any]:
        self._printed, self._was_asked = b"", True
        try:
            with contextlib.suppress(OSError):  # Reading tells how it has ended.
                self._socket.sendall(json.dumps(request).encode("ascii") + b"\n")
            line = self._read_line(timeout)
        except BaseException:
            self._kill()
            raise
        reply: Dict[str, Any] = json.loads(line.decode("utf-8", "surrogateescape"))
        return reply

    def hang_up(self) -> None:
        """Let it begin to end. Only `close` may follow."""
        if self.is_alive:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        if self.is_alive:
            self.hang_up()
            # Its end of the socket closes once the providers have cleaned up.
            select.select([self._socket], [], [], _SECONDS_TO_END if self._was_asked else 0)
            self._end()

    def _read_line(self, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        sources: List[Any] = [self._socket, self._output]
        while b"\n" not in self._unread:
            left = deadline - time.monotonic()
            if left <= 0:
                raise HelperLost(
                    f"Ruby gave no answer within {timeout:g} seconds and was ended; "
                    "--ruby-timeout sets that limit"
                )
            ready = select.select(sources, [], [], min(left, 1))[0]
            if self._output in ready:
                printed = os.read(self._output.fileno(), 1 << 16)
                self._printed = (self._printed + printed)[-_KEPT_OUTPUT:]
                if not printed:
                    sources.remove(self._output)
            if self._socket in ready:
                self._unread += self._receive()
            elif self._process.poll() is not None:  # A fork of it may still hold the socket.
                raise self._ended()
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _receive(self) -> bytes:
        try:
            data = self._socket.recv(1 << 20)
        except ConnectionError:
            data = b""
        if not data:
            raise self._ended()
        if len(self._unread) > _LONGEST_MESSAGE:
            raise HelperLost(f"Ruby's answer is over {_LONGEST_MESSAGE >> 20} MiB")
        return data

    def _ended(self) -> HelperLost:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        if select.select([self._output], [], [], 0)[0]:
            self._printed += os.read(self._output.fileno(), 1 << 16)
        code = self._process.returncode or 0
        how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
        said = self._printed[:_KEPT_OUTPUT].decode("utf-8", "replace").strip()
        return HelperLost(f"Ruby {how}" + (f": {said}" if said else ""))

    def _kill(self) -> None:
        # Puppet gives each program a session of its own, so the group would not reach them.
        programs: List[int] = []
        if self._process.poll() is None:
            self._process.send_signal(signal.SIGSTOP)  # Or it would go on to its next command.
            programs = _descendants(self._process.pid)
        # A package manager, say, must get the chance to remove its lock.
        _signal_all(programs, signal.SIGTERM)
        deadline = time.monotonic() + _SECONDS_AFTER_TERM
        while any(map(_is_at_work, programs)) and time.monotonic() < deadline:
            time.sleep(0.02)
        if programs:
            programs = [*filter(_is_at_work, programs), *_descendants(self._process.pid)]
        _signal_all(programs, signal.SIGKILL)
        self._end()

    def _end(self) -> None:
        self.is_alive = False
        self._process.kill()
        self._process.wait()
        leave_open(self._output.fileno())
        self._output.close()
        self._socket.close()


def _signal_all(pids: List[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(OSError):
            os.kill(pid, number)


def _status(pid: int) -> List[bytes]:
    """A process's state, parent and so on. Empty if it is gone."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as status:
            return status.read().rpartition(b")")[2].split()
    except OSError:
        return []


def _is_at_work(pid: int) -> bool:
    return _status(pid)[:1] not in ([], [b"Z"])


def _descendants(ancestor: int) -> List[int]:
    children: Dict[int, List[int]] = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        for parent in _status(pid)[1:2]:
            children.setdefault(int(parent), []).append(pid)
    found = list(children.get(ancestor, ()))
    for pid in found:
        found += children.get(pid, ())
    return found
