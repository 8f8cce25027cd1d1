"""The way in: one connector for a run, and from it a shell on each target."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

from transports.base import Admission, Shell
from transports.local import LocalConnection
from transports.options import LocalOptions, Options, SshOptions
from transports.posix.shell import PosixShell
from transports.powershell.shell import PowerShell

if TYPE_CHECKING:
    from transports.ssh.client import SshClient

AskSecret = Callable[[str], str | None]
"""Shows a prompt and returns the answer, or None. It may block: it runs on a worker thread."""


class Connector:
    """Holds what the connections of one run share."""

    def __init__(self, ask_secret: AskSecret | None) -> None:
        self._ask_secret = ask_secret
        self._ssh: SshClient | None = None

    @asynccontextmanager
    async def connect(self, options: Options) -> AsyncIterator[Shell]:
        """Open a shell on a target, or raise a `TransportError` that names the cause."""
        shell: Shell
        again = partial(self.connect, options)
        if isinstance(options, LocalOptions):
            local = LocalConnection()
            shell = PosixShell(local, options)
            shell.admission = Admission(local.login_user)
            yield shell
        elif isinstance(options, SshOptions):
            async with self._ssh_client().connect(options) as connection:
                if options.login_shell == "powershell":
                    shell = PowerShell(connection, options)
                else:
                    shell = PosixShell(connection, options)
                shell.admission = connection.admission._replace(again=again)
                yield shell
        else:
            # pywinrm is as slow to load as asyncssh.
            from transports.winrm.connection import open_winrm

            async with open_winrm(options) as winrm:
                shell = PowerShell(winrm, options)
                shell.admission = Admission(options.user, again=again)
                yield shell

    async def aclose(self) -> None:
        if self._ssh is not None:
            await self._ssh.aclose()

    def _ssh_client(self) -> "SshClient":
        if self._ssh is None:
            # asyncssh takes a fifth of a second to load, which local runs are spared.
            from transports.ssh.client import SshClient

            self._ssh = SshClient(self._ask_secret)
        return self._ssh


@asynccontextmanager
async def open_connector(*, ask_secret: AskSecret | None = None) -> AsyncIterator[Connector]:
    """`ask_secret` is asked for the passphrase of an encrypted key, once for each key."""
    connector = Connector(ask_secret)
    try:
        yield connector
    finally:
        await connector.aclose()
