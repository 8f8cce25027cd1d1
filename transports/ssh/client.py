"""SSH connections, as trio sees them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncssh
import trio

from transports.base import AskSecret, Client, Shell
from transports.options import SshOptions
from transports.posix.connection import PosixConnection, PosixProcess
from transports.posix.shell import PosixShell
from transports.powershell.shell import PowerShell
from transports.ssh.bridge import Bridge
from transports.ssh.channel import SshProcess
from transports.ssh.dialer import Dialer, hang_up


class SshConnection(PosixConnection):
    def __init__(
        self, bridge: Bridge, connection: asyncssh.SSHClientConnection, *, tty: bool
    ) -> None:
        self._bridge = bridge
        self._connection = connection
        self.login_user = connection.get_extra_info("username")
        self.admission = connection.get_extra_info("admission")
        self.has_terminal = tty

    @asynccontextmanager
    async def start(
        self, command_line: str, first_input: bytes = b""
    ) -> AsyncIterator[PosixProcess]:
        process = SshProcess(self._bridge, first_input, tty=self.has_terminal)
        try:
            await process.open(self._connection, command_line)
            yield process
        finally:
            process.close()


class SshClient(Client[SshOptions]):
    def __init__(self, ask_secret: AskSecret | None) -> None:
        super().__init__(ask_secret)
        self._bridge = Bridge()
        self._dialer = Dialer(ask_secret)

    @asynccontextmanager
    async def connect(self, options: SshOptions) -> AsyncIterator[Shell]:
        connection = await self._bridge.call(self._dialer.connect, options)
        try:
            opened = SshConnection(self._bridge, connection, tty=options.tty)
            dialect = PowerShell if options.login_shell == "powershell" else PosixShell
            shell = dialect(opened, options)
            shell.admission = opened.admission
            yield shell
        finally:
            with trio.move_on_after(options.disconnect_timeout, shield=True):
                await self._bridge.call(hang_up, connection)

    async def aclose(self) -> None:
        with trio.move_on_after(5, shield=True):
            await self._bridge.call(self._dialer.aclose)
        await self._bridge.aclose()
