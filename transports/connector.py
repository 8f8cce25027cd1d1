"""The way in: one connector for a run, and from it a shell on each target."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from transports.base import Shell
from transports.errors import TransportError
from transports.options import Options

AskSecret = Callable[[str], str | None]
"""Shows a prompt and returns the answer, or None. It may block: it runs on a worker thread."""


class Connector:
    """Holds what the connections of one run share."""

    def __init__(self, ask_secret: AskSecret | None) -> None:
        self._ask_secret = ask_secret

    @asynccontextmanager
    async def connect(self, options: Options) -> AsyncIterator[Shell]:
        """Open a shell on a target, or raise a `TransportError` that names the cause."""
        raise TransportError("This transport is not supported yet")
        yield


@asynccontextmanager
async def open_connector(*, ask_secret: AskSecret | None = None) -> AsyncIterator[Connector]:
    """`ask_secret` is asked for the passphrase of an encrypted key, once for each key."""
    yield Connector(ask_secret)
