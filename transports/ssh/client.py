"""SSH connections, as trio sees them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import trio

from transports.base import AskSecret, Client, Shell
from transports.options import SshOptions
from transports.posix.shell import PosixShell
from transports.ssh.bridge import Bridge
from transports.ssh.connection import SshConnection
from transports.ssh.dialer import Dialer


class SshClient(Client[SshOptions]):
    def __init__(self, ask_secret: AskSecret | None) -> None:
        super().__init__(ask_secret)
        self._bridge = Bridge()
        self._dialer = Dialer(ask_secret)

    @asynccontextmanager
    async def connect(self, options: SshOptions, *, borrow: bool = True) -> AsyncIterator[Shell]:
        link = await self._bridge.call(self._dialer.connect, options, borrow)
        log_in = partial(self._bridge.call, self._dialer.connect, options, False)
        connection = SshConnection(self._bridge, link, log_in, tty=options.tty)
        try:
            shell = _shell_on(connection, options)
            # A master that is open says nothing of whether a new login would work.
            again = partial(self.connect, options, borrow=False)
            shell.admission = connection.admission._replace(again=again)
            yield shell
        finally:
            with trio.move_on_after(options.disconnect_timeout, shield=True):
                await connection.aclose()

    async def aclose(self) -> None:
        with trio.move_on_after(5, shield=True):
            await self._bridge.call(self._dialer.aclose)
        await self._bridge.aclose()


def _shell_on(connection: SshConnection, options: SshOptions) -> Shell:
    if options.login_shell != "powershell":
        return PosixShell(connection, options)
    from transports.powershell.shell import PowerShell

    return PowerShell(connection, options)
