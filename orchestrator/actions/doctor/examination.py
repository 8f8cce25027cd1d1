"""What the checks of one target share, and what each of them gives."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import trio

from orchestrator.errors import OrchError
from orchestrator.fleet.action import Visit
from transports.base import MOST_CHATTER, Shell, Stream
from transports.errors import EscalationError

Status = Literal["ok", "warning", "failed", "skipped"]


class Finding(NamedTuple):
    status: Status
    detail: str
    advice: str | None = None

    def to_json(self, name: str) -> dict[str, str | None]:
        return {"name": name, **self._asdict()}


class Ran(NamedTuple):
    stdout: bytes
    stderr: bytes
    code: int


class Examination:
    visit: Visit
    """That of the check which is running."""

    def __init__(self, shell: Shell, folder: Path) -> None:
        self.shell = shell
        self.folder = folder
        self.is_posix = shell.dialect == "posix"
        self.has_terminal = bool(getattr(shell.options, "tty", False))
        self.refusal: EscalationError | None = None
        self.user = ""
        self.is_privileged = False
        self.powershell = ""
        self.scratch_name = ""
        self.scratch = ""
        self.facts: dict[str, Any] = {}

    async def run(
        self, posix: str, powershell: str, *, env: dict[str, str] | None = None, stdin: bytes = b""
    ) -> Ran:
        """Run whichever of the two scripts is in the target's dialect."""
        output = dict.fromkeys(Stream, b"")
        async with self.shell.start(posix if self.is_posix else powershell, env=env) as process:

            async def feed() -> None:
                await process.send(stdin)
                await process.close_stdin()

            async with trio.open_nursery() as nursery:
                nursery.start_soon(feed)
                while piece := await process.receive():
                    output[piece.stream] += piece.data
                    if len(output[piece.stream]) > MOST_CHATTER:
                        raise OrchError("the target prints without end")
                nursery.cancel_scope.cancel()
            return Ran(output[Stream.STDOUT], output[Stream.STDERR], await process.wait())

    async def lines(
        self, posix: str, powershell: str, env: dict[str, str] | None = None
    ) -> list[str]:
        """What a script prints. It must succeed."""
        ran = await self.run(posix, powershell, env=env)
        if ran.code:
            said = (ran.stderr or ran.stdout).decode(errors="replace").strip()
            raise OrchError(said or f"exit code {ran.code}")
        return ran.stdout.decode(errors="replace").splitlines()
