"""The controller's end of tasks/upgrade/windows/session.ps1: one process, asked in JSON lines."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from orchestrator.errors import OrchError
from orchestrator.shipped import TASKS
from transports.base import Process, Shell, Stream

T = TypeVar("T")

_MARK = b"@orch@"
_LONGEST_REPLY = 1024 * 1024
_STDERR_KEPT = 2000
_SHARED_WITH_THE_RUNNER = (
    "json",
    "channel",
    "commands",
    "state",
    "swap",
    "providers/file_download",
    "providers/installed_programs",
    "providers/msiexec",
    "providers/service_control",
)


class Installed(Struct):
    name: str
    version: str
    # Its folder, or its executable.
    location: str | None = None


class Package(Struct):
    """What an installer says of itself."""

    name: str
    version: str
    product_code: str | None = None
    upgrade_code: str | None = None


class Problem(Struct):
    kind: str
    message: str


class JobResult(Struct):
    id: str
    # Identifies what was asked for.
    request: str
    before: Installed | None
    wanted: Package
    after: Installed | None
    drift: list[str]
    problems: list[Problem]
    warnings: list[str]
    restored: bool
    reboot_required: bool = False
    was_cut: bool = False
    reported: bool = False


class Survey(Struct):
    agent: Installed | None
    earlier: JobResult | None
    unfinished: bool
    # The services' accounts that cannot be set again without a password.
    password_accounts: list[str]
    is_64_bit: bool
    release: int
    fips: bool
    # What was being installed when a post-install hook failed or was cut short.
    hook_owed_for: Package | None = None


class AgentRun(Struct):
    # None if it did not end in time.
    code: int | None
    agent: Installed | None


class _Message(Struct):
    event: str
    value: Any = None
    message: str = ""


class UpgradeScript:
    def __init__(self, process: Process, progress: Callable[[str], None]) -> None:
        self._process = process
        self._progress = progress
        self._unread = b""
        self._stderr = b""

    async def ask(self, op: str, reply: type[T], **arguments: object) -> T:
        await self._process.send(json.dumps({"op": op, **arguments}).encode() + b"\n")
        try:
            while True:
                message = msgspec.json.decode(await self._next_line(), type=_Message)
                if message.event == "reply":
                    return msgspec.convert(message.value, reply)
                if message.event == "error":
                    problem = msgspec.convert(message.value, Problem)
                    raise failure(problem.kind, problem.message)
                self._progress(message.message)
        except msgspec.DecodeError as error:
            raise failure("failed", f"the target's reply makes no sense: {error}") from None

    async def _next_line(self) -> bytes:
        while True:
            line, newline, rest = self._unread.partition(b"\n")
            if newline:
                self._unread = rest
                if line.startswith(_MARK):
                    return line.removeprefix(_MARK)
            elif len(line) > _LONGEST_REPLY:
                raise failure("failed", "the target's reply is too long")
            elif (output := await self._process.receive()) is None:
                said = " ".join(self._stderr.decode(errors="replace").split())
                code = await self._process.wait()
                raise failure("failed", f"PowerShell ended early with exit code {code}. {said}")
            elif output.stream is Stream.STDOUT:
                self._unread += output.data
            else:
                self._stderr = (self._stderr + output.data)[-_STDERR_KEPT:]


@asynccontextmanager
async def open_session(
    shell: Shell, progress: Callable[[str], None]
) -> AsyncIterator[UpgradeScript]:
    async with shell.start(f"{_library()}\nStart-Session") as process:
        yield UpgradeScript(process, progress)


def worker_script() -> str:
    """What the task scheduler runs."""
    return f"{_library()}\nStart-Worker $PSScriptRoot $args[0]\n"


def failure(kind: str, message: str) -> OrchError:
    return OrchError(message.strip(), kind=f"orch/upgrade-{kind}")


@cache
def _library() -> str:
    shared = [TASKS / f"windows/{name}.ps1" for name in _SHARED_WITH_THE_RUNNER]
    own = sorted(TASKS.glob("upgrade/windows/*.ps1"))
    return "\n".join(file.read_text("ascii") for file in shared + own)
