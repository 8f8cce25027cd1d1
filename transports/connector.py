"""The way in: one connector for a run, and from it a shell on each target."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pkgutil import resolve_name
from typing import Any

from transports.base import AskSecret, Client, Shell
from transports.options import Options
from transports.table import transport_of


class Connector:
    """Holds a client for each transport that has been used."""

    def __init__(self, ask_secret: AskSecret | None) -> None:
        self._ask_secret = ask_secret
        self._clients: dict[str, Client[Any]] = {}

    @asynccontextmanager
    async def connect(self, options: Options) -> AsyncIterator[Shell]:
        """Open a shell on a target, or raise a `TransportError` that names the cause."""
        transport = transport_of(options)
        if transport.client not in self._clients:
            self._clients[transport.client] = resolve_name(transport.client)(self._ask_secret)
        async with self._clients[transport.client].connect(options) as shell:
            if transport.is_remote and shell.admission.again is None:
                shell.admission = shell.admission._replace(again=partial(self.connect, options))
            yield shell

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()


@asynccontextmanager
async def open_connector(*, ask_secret: AskSecret | None = None) -> AsyncIterator[Connector]:
    """`ask_secret` is asked for the passphrase of an encrypted key, once for each key."""
    connector = Connector(ask_secret)
    try:
        yield connector
    finally:
        await connector.aclose()
