"""What runs inside a Dask worker: it starts a deputy for each call, and passes bytes to and fro.

None of this is a Dask task, so Dask has nothing that it could steal, retry or compute again.
"""

import asyncio
import contextlib
import json
import logging
import os
import signal
import sys
import time
from typing import Any

from orchestrator import relocation
from orchestrator.session.cluster.copies import Contents, Copy, Entry
from orchestrator.session.cluster.sealing import Seal

# A controller that has been silent for so long is taken for dead.
LEASE_SECONDS = 10
_POLL_SECONDS = 5
_STOP_SECONDS = 60
_MOST_BYTES = 4 << 20
_START_DEPUTY = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]);"
    "from orchestrator.session.cluster.deputy import serve; serve()"
)

_contents = Contents()
_relays: dict[bytes, "_Relay"] = {}


async def orch_open(public: bytes) -> bytes:
    """The controller's public key names its call from here on."""
    logging.getLogger("distributed.worker").addFilter(_is_news)
    relay = _relays[public] = _Relay(public)
    return relay.seal.public


async def orch_relay(public: bytes, sealed: bytes) -> bytes | None:
    """An error is returned, since Dask would log one that is raised. None if the call is over."""
    if (relay := _relays.get(public)) is None:
        return None
    relay.heard = time.monotonic()
    try:
        request, arguments = relay.seal.open(sealed)
        return relay.seal.close((await getattr(relay, request)(*arguments), None))
    except Exception as error:
        return relay.seal.close((None, str(error) or type(error).__name__))


def _is_news(record: logging.LogRecord) -> bool:
    """Dask would log a line for every message."""
    return record.args != (orch_relay.__name__,)


class _Relay:
    def __init__(self, public: bytes) -> None:
        self.seal = Seal()
        self.seal.agree(public)
        self.heard = time.monotonic()
        self._public = public
        self._copy: Copy | None = None
        self._deputy: Any = None
        self._reading = asyncio.Lock()
        self._placing = asyncio.Lock()
        self._closing = asyncio.Event()
        self._life = asyncio.create_task(self._live())

    async def start(self) -> None:
        self._copy = Copy()
        folder = str(self._copy.folder)
        own = {relocation.VARIABLE: folder, "TMPDIR": folder, "XDG_CACHE_HOME": folder}
        self._deputy = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _START_DEPUTY),
            json.dumps(list(map(os.path.abspath, sys.path))),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=os.environ | own,
            limit=_MOST_BYTES,
            # It outlives a worker that is killed, for as long as it takes to stop its targets.
            start_new_session=True,
        )

    async def lacking(self, digests: list[bytes]) -> list[bytes]:
        return _contents.lacking(digests)

    async def store(self, contents: dict[bytes, bytes]) -> None:
        _contents.by_digest |= contents

    async def place(self, entries: dict[str, Entry], sent: list[str]) -> None:
        assert self._copy
        async with self._placing:
            await asyncio.to_thread(self._copy.place, entries, sent, _contents.by_digest)

    async def send(self, data: bytes) -> None:
        if self._deputy:
            self._deputy.stdin.write(data)

    async def receive(self) -> bytes:
        async with self._reading:
            try:
                async with asyncio.timeout(_POLL_SECONDS):
                    data: bytes = await self._deputy.stdout.read(_MOST_BYTES)
            except TimeoutError:
                return b""
        if not data:
            raise EOFError(f"its orch process ended with status {await self._deputy.wait()}")
        return data

    async def close(self) -> None:
        self._closing.set()
        await asyncio.shield(self._life)

    async def _live(self) -> None:
        try:
            while not self._closing.is_set() and time.monotonic() < self.heard + LEASE_SECONDS:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), 0.5)
        finally:
            del _relays[self._public]
            if self._deputy:
                await self._end_deputy()
            async with self._placing:
                if self._copy:
                    await asyncio.to_thread(self._copy.remove)
            if not _relays:
                _contents.trim()

    async def _end_deputy(self) -> None:
        self._deputy.stdin.close()
        try:
            async with asyncio.timeout(_STOP_SECONDS), self._reading:
                while await self._deputy.stdout.read(_MOST_BYTES):
                    pass
        except TimeoutError:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._deputy.pid, signal.SIGKILL)
        await self._deputy.wait()
