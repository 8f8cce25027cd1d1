"""Running a program that must not be cut short, so that it finishes whatever becomes of the runner.

It has a session of its own and writes to nameless files, never to a pipe. A small shell waits for
it, holding the lock on `detached.json`, and leaves the exit status there for the next run.

Format 1: `detached.json` is `{"version": 1, "work": KEY, "code": STATUS}`, or else empty. It is
empty while the program runs, and stays so if the shell is killed.
"""

import fcntl
import json
import os
from typing import IO, Dict, List, Mapping, Optional, Sequence

from .commands import KEPT_OUTPUT, Commands, Completed

FORMAT_VERSION = 1

# The locked file comes as stdin. A daemon that the program starts must not inherit it.
_SCRIPT = """
unset ORCH_DETACHED; exec 3>&0 </dev/null
{program} 3>&-
code=$?
{{ {afterwards}
}} 3>&-
printf '%s%d}}\\n' {opening} $code >&3
exit $code
"""
# A scope takes it out of the login's session, all of whose processes logind may end.
_SCOPE = ["systemd-run", "--scope", "--quiet"]


class Detached:
    def __init__(self, state_folder: str, commands: Commands) -> None:
        self._folder = state_folder
        self._path = os.path.join(state_folder, "detached.json")
        self._commands = commands
        self._launcher: Optional[List[str]] = None

    def is_running(self) -> bool:
        try:
            with open(self._path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def outcome(self) -> Dict[str, int]:
        """The last program's exit status under the key of its work; nothing if it is not known."""
        try:
            with open(self._path, encoding="utf-8") as file:
                record = json.load(file)
            return {record["work"]: record["code"]} if record["version"] == FORMAT_VERSION else {}
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return {}

    def forget(self) -> None:
        if os.path.exists(self._path):
            os.truncate(self._path, 0)

    def run(
        self, argv: Sequence[str], env: Mapping[str, str], work: str, afterwards: str = ":"
    ) -> Completed:
        """Wait for the program. `afterwards` is shell that follows it, however it has ended."""
        import shlex
        import subprocess
        import tempfile

        program = argv[0] if "/" in argv[0] else self._commands.require(argv[0])
        opening = json.dumps({"version": FORMAT_VERSION, "work": work})[:-1] + ', "code": '
        script = _SCRIPT.format(
            program=" ".join(map(shlex.quote, [program, *argv[1:]])),
            afterwards=afterwards,
            opening=shlex.quote(opening),
        )
        # systemd-run takes a `$` in any argument for a variable of its own.
        start = 'eval "`printenv ORCH_DETACHED`"'
        launch = [*self._launch(), "/bin/sh", "-c", start, "orch-detached"]
        status = open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "wb")  # noqa: SIM115
        with status, tempfile.TemporaryFile(dir=self._folder) as stdout:
            with tempfile.TemporaryFile(dir=self._folder) as stderr:
                fcntl.flock(status, fcntl.LOCK_EX)
                status.truncate()
                # Not `call`, which kills the child when the runner is told to stop.
                code = subprocess.Popen(
                    launch,
                    stdin=status,
                    stdout=stdout,
                    stderr=stderr,
                    env=self._commands.environment({**env, "ORCH_DETACHED": script}),
                    cwd="/",
                    start_new_session=True,
                ).wait()
                complaints = _end_of(stderr)
            return Completed(argv, code if code >= 0 else 128 - code, _end_of(stdout), complaints)

    def _launch(self) -> List[str]:
        if self._launcher is None:
            booted = os.geteuid() == 0 and os.path.isdir("/run/systemd/system")
            found = self._commands.find(_SCOPE[0]) if booted else None
            scope = [found, *_SCOPE[1:]] if found else []
            works = scope and not self._commands.run([*scope, "true"], check=False).code
            self._launcher = scope if works else []
        return self._launcher


def _end_of(file: IO[bytes]) -> bytes:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), min(size, KEPT_OUTPUT), max(0, size - KEPT_OUTPUT))
