"""One runner process on one target, from its start to its last message."""

import base64
import contextlib
import json
from collections import deque
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from orchestrator.actions.runner import powershell_sources, python_bundles, python_sources
from orchestrator.actions.runner.protocol import (
    PROTOCOL_VERSION,
    Aborted,
    Hello,
    MessageReader,
    Need,
    Ping,
    ProtocolError,
    RunnerMessage,
    RuntimeWanted,
)
from orchestrator.catalog.payload import Payload
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Visit
from orchestrator.platforms import Platform
from transports.base import Process, Stream

if TYPE_CHECKING:
    from orchestrator.actions.runner.runtime_supply import RuntimeSupply

_NO_PYTHON = 97
_KEPT_STDERR = 2000
_SEND_AT = 1 << 18


class RunnerLostError(OrchError):
    kind = "orch/runner-lost"


class RunnerSession:
    def __init__(self, process: Process, platform: Platform, visit: Visit) -> None:
        self.platform = platform
        self._visit = visit
        self._supply: RuntimeSupply | None = None
        self._process = process
        self._reader = MessageReader()
        self._received: deque[RunnerMessage] = deque()
        self._stderr = b""
        self._sent: set[str] = set()
        # The facts that the inventory or facts.d has set, which no module's Ruby may replace.
        self.facts_of_others: frozenset[str] = frozenset()
        self.used_ruby = False
        self._hello: Hello | None = None
        self._outgoing = bytearray(python_bundles.first_bundle() if platform == "posix" else b"")

    def serves(self, request: str) -> bool:
        """Known once the runner has answered anything."""
        return self._hello is not None and request in self._hello.requests

    async def greet(self) -> None:
        """Code can be sent only once the runner has answered something."""
        await self.send({"op": "greet"})
        await self.receive()

    async def send_with_code(
        self,
        request: dict[str, Any],
        providers: frozenset[str],
        single_files: Mapping[str, str] | None = None,
    ) -> None:
        """Send a request with the code that its steps need and the runner does not have yet."""
        if self.platform == "windows":
            await self.send(powershell_sources.with_code(request, providers))
            return
        sources = python_sources.apply_sources(providers, tuple((single_files or {}).items()))
        sources = {path: text for path, text in sources.items() if path not in self._sent}
        self._sent.update(sources)
        bytecode = self._hello is not None and self._hello.bytecode
        bundle = python_bundles.later_bundle(tuple(sources.items()), bytecode)
        self._outgoing += _line(request)
        await self.send_contents([[bundle]])

    async def send(self, request: dict[str, Any]) -> None:
        self._outgoing += _line(request)
        await self._flush()

    async def send_from(self, payload: Payload, digests: list[str]) -> None:
        if not all(digest in payload for digest in digests):
            raise ProtocolError("the target asked for a file outside its catalog")
        await self.send_contents(map(payload.chunks, dict.fromkeys(digests)))

    async def send_contents(self, contents: Iterable[Iterable[bytes]]) -> None:
        binary = self._hello is not None and self._hello.binary
        for chunks in contents:
            # A file that can no longer be read ends early, and fails the runner's check of it.
            with contextlib.suppress(OSError):
                for chunk in chunks:
                    if binary:
                        self._outgoing += _line({"size": len(chunk)}) + chunk
                    else:
                        encoded = base64.b64encode(chunk).decode()
                        self._outgoing += _line({"size": len(chunk), "base64": encoded})
                    if len(self._outgoing) >= _SEND_AT:
                        await self._flush()
            self._outgoing += _line({"size": 0})
        await self._flush()

    async def receive(self) -> RunnerMessage:
        while True:
            while not self._received:
                await self._read()
            message = self._received.popleft()
            if isinstance(message, Aborted):
                raise OrchError(message.message, kind=f"orch/{message.kind}")
            if isinstance(message, Ping):
                await self.send({"op": "pong"})
                continue
            if self._hello is not None:
                if await self._serve_runtime(message):
                    continue
                return message
            if not isinstance(message, Hello) or message.protocol != PROTOCOL_VERSION:
                raise ProtocolError("the target did not greet as orch's runner does")
            self._hello = message

    async def close(self) -> None:
        await self._process.close_stdin()
        while output := await self._process.receive():
            self._reader.count_noise(len(output.data))

    async def _serve_runtime(self, message: RunnerMessage) -> bool:
        """False for a message that is about something else."""
        if isinstance(message, RuntimeWanted):
            from orchestrator.actions.runner.runtime_supply import RuntimeSupply

            self._supply = self._supply or RuntimeSupply(self._visit)
            await self.send(await self._supply.offer(message))
            return True
        if (
            isinstance(message, Need)
            and self._supply
            and self._supply.has_offered(message.contents)
        ):
            await self.send_contents([self._supply.take_chunks()])
            return True
        return False

    async def _flush(self) -> None:
        data, self._outgoing = bytes(self._outgoing), bytearray()
        await self._process.send(data)

    async def _read(self) -> None:
        output = await self._process.receive()
        if output is None:
            raise self._ended(await self._process.wait())
        if output.stream is Stream.STDOUT:
            self._received.extend(self._reader.feed(output.data))
        else:
            self._reader.count_noise(len(output.data))
            self._stderr = (self._stderr + output.data)[-_KEPT_STDERR:]

    def _ended(self, exit_code: int) -> OrchError:
        if exit_code == _NO_PYTHON and self._hello is None:
            return OrchError(
                "This host has no Python 3.6 or later, which orch needs to apply a manifest or "
                "gather facts. Install the package python3, for example with: "
                "orch command 'dnf -y install python3' (or apt-get, yum, zypper).",
                kind="orch/no-python",
            )
        how = f"was killed by signal {exit_code - 128}" if 128 < exit_code < 193 else None
        said = self._stderr.decode(errors="backslashreplace").strip()
        return RunnerLostError(
            f"The runner {how or f'ended early with exit code {exit_code}'}"
            + (f": {said}" if said else ".")
        )


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


@contextlib.asynccontextmanager
async def open_runner(visit: Visit) -> AsyncIterator[RunnerSession]:
    shell, interpreters = visit.shell, visit.target.options.interpreters
    python = interpreters.get(".py") or interpreters.get("py") or ""
    platform: Platform = "windows" if shell.dialect == "powershell" else "posix"
    if platform == "windows":
        script = powershell_sources.start_script()
    else:
        script = python_sources.start_script(python if isinstance(python, str) else python[0])
    async with shell.start(script) as process:
        session = RunnerSession(process, platform, visit)
        yield session
        await session.close()
