"""A master that orch started, and that ends with orch however that comes."""

import asyncio
import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from transports.ssh.openssh.log import Log
from transports.ssh.openssh.mux import Master

# Nothing is written to the lifeline, which ends when orch does. The watchdog then ends the
# process group, which holds ssh and its ProxyCommand. A master that has left the group, because a
# wrapper insists on ControlPersist, is asked to exit.
_WITH_WATCHDOG = """
exec 3<&0 </dev/null
(
  trap '' TERM; read -r _ <&3; kill -s TERM 0
  ssh -F /dev/null -S "$0/socket" -O exit host
  rm -rf -- "$0"; sleep 1; kill -s KILL 0
) 2>/dev/null &
exec "$@" 3<&-
"""
_END_LIMIT = 2


class OwnMaster(Master):
    is_borrowed = False

    def __init__(self, folder: Path, user: str, *, forward_agent: bool) -> None:
        super().__init__(str(folder / "socket"), user, forward_agent=forward_agent)
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None

    def launch(self, argv: Sequence[str], environment: Mapping[str, str], lifeline: int) -> None:
        with open(self._folder / "stderr", "wb") as stderr:
            # In a session of its own, so that it outlives Ctrl-C long enough to end the commands.
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _WITH_WATCHDOG, self._folder, *argv],
                env=environment,
                stdin=lifeline,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def has_ended(self) -> bool:
        return self._process is None or self._process.poll() is not None

    async def last_words(self) -> str:
        await self._wait_for_end()
        return Log(self._folder).last_words() or "ssh has ended"

    def is_closed(self) -> bool:
        return super().is_closed() or self.has_ended

    def close(self) -> None:
        if self.has_ended:
            self._held.ask_master_to_exit()
        super().close()
        self._signal(signal.SIGTERM)

    async def wait_closed(self) -> None:
        try:
            await self._wait_for_end()
        finally:
            self.kill()

    def kill(self) -> None:
        self.close()
        self._signal(signal.SIGKILL)
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_END_LIMIT)
        self._process = None
        shutil.rmtree(self._folder, ignore_errors=True)

    async def _wait_for_end(self) -> None:
        pause, waited = 0.001, 0.0
        while not self.has_ended and waited < _END_LIMIT:
            await asyncio.sleep(pause)
            pause, waited = min(2 * pause, 0.05), waited + pause

    def _signal(self, number: int) -> None:
        # The watchdog keeps the group's id from being given to another.
        if self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)
