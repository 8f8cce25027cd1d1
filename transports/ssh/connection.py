"""Sessions on a host, over as many logins as its MaxSessions makes necessary: nearly always one."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import trio

from transports.base import Admission
from transports.posix.connection import PosixConnection, PosixProcess
from transports.ssh.bridge import Bridge
from transports.ssh.channel import SshProcess
from transports.ssh.dialer import Link, hang_up
from transports.ssh.errors import SessionRefusedError
from transports.ssh.openssh.mux import Master

# sshd counts a session for a moment after we have closed it.
_RETRY_PAUSES = (0, 0.02, 0.1, 0.4)


class _Lane:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.running = 0
        self.room = math.inf
        # A master of the user's may carry sessions that are not ours.
        self.was_used = isinstance(link, Master) and link.is_borrowed


class SshConnection(PosixConnection):
    def __init__(
        self, bridge: Bridge, link: Link, log_in: Callable[[], Awaitable[Link]], *, tty: bool
    ) -> None:
        self._bridge = bridge
        self._lanes = [_Lane(link)]
        self._log_in = log_in
        self.admission: Admission = (
            link.admission if isinstance(link, Master) else link.get_extra_info("admission")
        )
        assert self.admission.user is not None
        self.login_user = self.admission.user
        self.has_terminal = tty

    @asynccontextmanager
    async def start(
        self, command_line: str, first_input: bytes = b""
    ) -> AsyncIterator[PosixProcess]:
        lane, process = await self._open_anywhere(command_line, first_input)
        try:
            yield process
        finally:
            process.close()
            lane.running -= 1

    async def aclose(self) -> None:
        await self._bridge.call(hang_up, *(lane.link for lane in self._lanes))

    async def _open_anywhere(
        self, command_line: str, first_input: bytes
    ) -> tuple[_Lane, PosixProcess]:
        pauses = iter(_RETRY_PAUSES)
        while True:
            lane = next((lane for lane in self._lanes if lane.running < lane.room), None)
            if lane is None:
                # ssh does the same when its master is refused a session.
                self._lanes.append(lane := _Lane(await self._log_in()))
            is_first, lane.was_used = not lane.was_used, True
            lane.running += 1
            try:
                return lane, await self._open(lane.link, command_line, first_input)
            except BaseException as error:
                lane.running -= 1
                if not isinstance(error, SessionRefusedError):
                    raise
                if is_first:
                    lane.was_used = False
                    raise
            if lane.running:
                lane.room = lane.running
            elif (pause := next(pauses, None)) is None:
                lane.room = 0
            else:
                await trio.sleep(pause)

    async def _open(self, link: Link, command_line: str, first_input: bytes) -> PosixProcess:
        if isinstance(link, Master):
            from transports.ssh.openssh.process import open_process

            return await open_process(
                self._bridge, link, command_line, first_input, tty=self.has_terminal
            )
        process = SshProcess(self._bridge, first_input, tty=self.has_terminal)
        try:
            await process.open(link, command_line)
        except BaseException:
            process.close()
            raise
        return process
