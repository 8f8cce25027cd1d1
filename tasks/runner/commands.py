"""Finding and running programs for providers."""

import os
import select
import signal
import time
from typing import TYPE_CHECKING, Callable, Dict, List, Mapping, Optional, Sequence

from . import accounts
from .errors import Failure, Unusable

if TYPE_CHECKING:
    from subprocess import Popen

SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
KEPT_OUTPUT = 32 << 20
GRACE_SECONDS = 1.0


class Completed:
    """A finished program. Bytes that are not UTF-8 are kept as surrogate escapes."""

    def __init__(self, argv: Sequence[str], code: int, stdout: bytes, stderr: bytes) -> None:
        self.argv = argv
        self.code = code
        self.stdout = stdout.decode("utf-8", "surrogateescape")
        self.stderr = stderr.decode("utf-8", "surrogateescape")

    def failure(self) -> Failure:
        # Arguments are left out because they may hold a secret.
        said = (self.stderr.strip() or self.stdout.strip())[-4000:]
        name = os.path.basename(self.argv[0])
        return Failure(f"{name} exited with {self.code}" + (f": {said}" if said else ""))


class TimedOut(Failure):
    def __init__(self, seconds: float, partial: Completed) -> None:
        super().__init__(f"the command was ended after its timeout of {seconds:g} seconds")
        self.partial = partial


class Commands:
    def __init__(self) -> None:
        inherited = [part for part in os.environ.get("PATH", "").split(":") if part[:1] == "/"]
        self.path = inherited + [part for part in SYSTEM_PATH if part not in inherited]

    def find(self, name: str, path: Optional[Sequence[str]] = None) -> Optional[str]:
        for candidate in self._candidates(name, path):
            if os.path.isfile(candidate) and os.access(candidate, os.X_OK):
                return candidate
        return None

    def require(self, name: str, path: Optional[Sequence[str]] = None) -> str:
        """Where a program is. Without it the resource waits, and then fails saying why."""
        found = self.find(name, path)
        if found is not None:
            return found
        for candidate in self._candidates(name, path):
            if os.path.exists(candidate):
                raise Unusable(f"the command {candidate} is not executable")
        raise Unusable(f"the command '{name}' was not found")

    def _candidates(self, name: str, path: Optional[Sequence[str]]) -> List[str]:
        if "/" in name:
            return [name]
        return [os.path.join(folder, name) for folder in (self.path if path is None else path)]

    def environment(self, env: Mapping[str, Optional[str]]) -> Dict[str, str]:
        variables = {**os.environ, "PATH": ":".join(self.path), "LC_ALL": "C", **env}
        return {name: value for name, value in variables.items() if value is not None}

    def run(
        self,
        argv: Sequence[str],
        *,
        check: bool = True,
        stdin: bytes = b"",
        env: Optional[Mapping[str, Optional[str]]] = None,
        cwd: str = "/",
        user: Optional[str] = None,
        group: Optional[str] = None,
        umask: Optional[int] = None,
        timeout: Optional[float] = None,
        merge_stderr: bool = False,
    ) -> Completed:
        """Run a program without a shell, in the C locale; None in `env` removes a variable."""
        import subprocess

        from . import orphans

        orphans.prepare()
        program = argv[0] if "/" in argv[0] else self.require(argv[0])
        process = subprocess.Popen(
            [program, *argv[1:]],
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
            env=self.environment(env or {}),
            cwd=cwd,
            preexec_fn=_identity(user, group, umask),
            # Its own group can be ended whole, and a daemon that it starts outlives the runner's.
            start_new_session=True,
        )
        outputs = {pipe.fileno(): bytearray() for pipe in (process.stdout, process.stderr) if pipe}
        with orphans.watched(process.pid):
            try:
                finished = _converse(process, stdin, outputs, timeout)
            finally:
                if process.poll() is None:
                    _end_group(process)
                for pipe in (process.stdin, process.stdout, process.stderr):
                    if pipe:
                        pipe.close()
        stdout, stderr, *_ = [*map(bytes, outputs.values()), b""]
        code = process.returncode if process.returncode >= 0 else 128 - process.returncode
        completed = Completed(argv, code, stdout, stderr)
        if not finished:
            raise TimedOut(timeout or 0, completed)
        if check and code:
            raise completed.failure()
        return completed


def _identity(
    user: Optional[str], group: Optional[str], umask: Optional[int]
) -> Optional[Callable[[], None]]:
    """What the child does before it starts the program, if anything."""
    if user is None and group is None and umask is None:
        return None
    account = None if user is None else accounts.user(user)
    gid = accounts.gid_of(group) if group is not None else account.pw_gid if account else None
    groups = os.getgrouplist(account.pw_name, account.pw_gid) if account else None
    privileged = os.geteuid() == 0
    if not privileged and account and account.pw_uid != os.geteuid():
        raise Failure(f"only root can run a command as the user '{user}'")
    if not privileged and group is not None and gid != os.getegid():
        raise Failure(f"only root can run a command as the group '{group}'")

    def assume() -> None:
        if umask is not None:
            os.umask(umask)
        if privileged and groups is not None:
            os.setgroups(groups)
        if privileged and gid is not None:
            os.setgid(gid)
        if privileged and account:
            os.setuid(account.pw_uid)

    return assume


def _converse(
    process: "Popen[bytes]", stdin: bytes, outputs: Dict[int, bytearray], timeout: Optional[float]
) -> bool:
    """Feed a process and collect its output until it exits. False if time ran out."""
    import subprocess

    deadline = time.monotonic() + timeout if timeout else float("inf")
    reading = list(outputs)
    writing = [process.stdin] if process.stdin else []
    unsent = memoryview(stdin)
    while reading or writing:
        exited = process.poll() is not None
        readable, writable, _ = select.select(reading, writing, [], 0 if exited else 0.05)
        for descriptor in readable:
            data = os.read(descriptor, 1 << 20)
            outputs[descriptor] += data
            del outputs[descriptor][:-KEPT_OUTPUT]
            if not data:
                reading.remove(descriptor)
        for pipe in writable:
            try:
                unsent = unsent[os.write(pipe.fileno(), unsent[: select.PIPE_BUF]) :]
            except BrokenPipeError:
                unsent = unsent[:0]
            if not unsent:
                writing.pop().close()
        if exited:
            for descriptor in reading:
                leave_open(descriptor)
            return True
        if time.monotonic() > deadline:
            return False
    try:
        process.wait(max(0.0, deadline - time.monotonic()) if timeout else None)
    except subprocess.TimeoutExpired:
        return False
    return True


def leave_open(descriptor: int) -> None:
    """A daemon still holds the pipe. It would die at its next write if nothing read on."""
    import subprocess

    if select.select([descriptor], [], [], 0)[0] and not os.read(descriptor, 1 << 20):
        return
    subprocess.call(
        ["/bin/sh", "-c", "exec 3<&0; cat <&3 3<&- &"],
        stdin=descriptor,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


def _end_group(process: "Popen[bytes]") -> None:
    import contextlib
    import subprocess

    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(OSError):
            os.killpg(process.pid, number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
    if process.returncode is None:
        process.returncode = -signal.SIGKILL
