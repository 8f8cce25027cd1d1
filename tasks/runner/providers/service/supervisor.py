"""What looks after a service. With nothing better, that is the process table."""

import contextlib
import os
import re
import signal
import time
from typing import Iterator, Optional, Sequence

from ...errors import Failure, Unusable
from ...host import Host
from ...provider import Change, Resource
from ...shell import shell_call
from .ssh_server import SshServer

STOP_SECONDS = 30
_KILL_AND_WAIT = (
    "kill {pid} || exit; "
    "for _ in $(seq {tenths}); do kill -0 {pid} 2>/dev/null || exit 0; sleep 0.1; done; exit 1"
)


def run_script(host: Host, argv: Sequence[str], what: str, stdin: bytes = b"") -> None:
    # A daemon must not inherit the C locale in which orch reads programs' output.
    done = host.commands.run(
        argv, check=False, stdin=stdin, env={"LC_ALL": None}, merge_stderr=True
    )
    if done.code:
        said = done.stdout.strip()[-4000:]
        raise Failure(f"{what} exited with {done.code}" + (f": {said}" if said else ""))


class Supervisor:
    def __init__(self, resource: Resource, host: Host) -> None:
        self.resource = resource
        self.host = host
        self.name: str = resource["name"]

    def why_missing(self) -> Optional[str]:
        """What the service lacks to be started, if anything."""
        return None

    def definition_change(self) -> Optional[Change]:
        """The change that makes the supervisor read the service's definition anew, if it must."""
        return None

    def enabled(self) -> str:
        """Whether it starts at boot: "true", "false" or "mask"."""
        return "false"

    def boot_change(self, enable: str) -> Optional[Change]:
        """The change that brings `enable` to "true", "false" or "mask"."""
        if enable == "false":
            return None
        raise Unusable(f"`enable` needs a systemd unit or an init script, and {self.name} has none")

    def is_running(self) -> bool:
        return self._find_process() is not None

    def is_starting(self) -> bool:
        return False

    def start(self) -> None:
        if not self.resource.get("binary"):
            raise Failure("it has no unit or init script, so it needs `start` or `binary`")
        self.run_line(self.resource["binary"], "the binary")

    def stop(self) -> None:
        pid = self._find_process()
        if pid is None:
            raise Failure("no process matches its pattern, so it needs a `stop` command")
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + STOP_SECONDS
        while _command_line(pid):
            if time.monotonic() > deadline:
                raise Failure(f"process {pid} still runs {STOP_SECONDS} seconds after SIGTERM")
            time.sleep(0.05)

    def restart(self) -> bool:
        """False if there is no way but to stop and start."""
        return False

    def run_line(self, command: str, what: str) -> None:
        argv, stdin = shell_call(command, bool(self.resource.sensitive))
        run_script(self.host, argv, what, stdin)

    def command(self, verb: str) -> Optional[str]:
        """The shell command that would "stop" or "start" it, if that is how it is done."""
        if verb == "start":
            binary: Optional[str] = self.resource.get("binary")
            return binary
        pid = self._find_process()
        return None if pid is None else _KILL_AND_WAIT.format(pid=pid, tenths=10 * STOP_SECONDS)

    def serves(self, server: SshServer) -> bool:
        """Whether this service is the server that orch came in by."""
        return self._find_process() in server.listeners or server.goes_by(self.name)

    def would_end(self, server: SshServer, doing: str) -> bool:
        """Whether "stopping", "disabling" or "masking" it ends logins, now or at the next boot."""
        return self.serves(server)

    @contextlib.contextmanager
    def sparing_this_login(self) -> Iterator[None]:
        """Within this, a restart does not kill orch's own processes."""
        yield

    def _find_process(self) -> Optional[int]:
        """A matching process that is not the child of another: the daemon, not its workers."""
        literal = self.resource.get("binary") or self.name
        pattern = re.compile(self.resource.get("pattern") or re.escape(literal))
        parents = {}
        for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
            line = _command_line(pid)
            with contextlib.suppress(OSError):
                # The runner's session holds only itself and the shell that started it.
                if line and pattern.search(line) and os.getsid(pid) != os.getsid(0):
                    with open(f"/proc/{pid}/stat", "rb") as file:
                        parents[pid] = int(file.read().rpartition(b")")[2].split()[1])
        return next((pid for pid, parent in parents.items() if parent not in parents), None)


def _command_line(pid: int) -> str:
    """Empty for a process that has ended."""
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            return file.read().replace(b"\0", b" ").decode("utf-8", "replace").strip()
    except OSError:
        return ""
