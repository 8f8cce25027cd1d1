"""Putting the scripts of tasks/upgrade together, and reading what they say."""

import functools
import re
import shlex
from collections.abc import AsyncIterator, Mapping, Sequence

from orchestrator.errors import OrchError
from orchestrator.shipped import TASKS
from transports.base import Process, Stream

Setting = str | bool | int | Sequence[str] | None

FOLDER = TASKS / "upgrade"
FRAME = (
    *("messages", "lock", "repository", "plan", "services"),
    *("configuration", "agent", "enrolment", "owed", "worker", "caller"),
)
BACKENDS = {
    "yum": ("rpm", "dnf"),
    "dnf": ("rpm", "dnf"),
    "dnf5": ("rpm", "dnf", "dnf_overrides"),
    "zypper": ("rpm", "zypper"),
    "apt": ("apt_sources", "apt"),
}

_MOST_OUTPUT = 8 * 1024 * 1024
_MOST_MESSAGES = 20_000
_MESSAGE = re.compile(r"@ (\S+) ?(.*)")


def probe_script(settings: Mapping[str, Setting]) -> str:
    return f"{_assignments(settings)}{_source('probe')}\nprobe"


def upgrade_script(manager: str, settings: Mapping[str, Setting]) -> str:
    program = _assignments(settings) + "".join(map(_source, (*FRAME, *BACKENDS[manager])))
    return f'program={shlex.quote(program)}\neval "$program"\nmain'


class Messages:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._stderr = b""
        self._lines: list[bytes] = []
        self._rest = b""
        self._size = self._count = 0

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    def __aiter__(self) -> AsyncIterator[tuple[str, str]]:
        return self

    async def __anext__(self) -> tuple[str, str]:
        while True:
            while self._lines:
                if match := _MESSAGE.match(self._lines.pop().decode(errors="replace")):
                    self._count += 1
                    if self._count > _MOST_MESSAGES:
                        raise _too_much()
                    return match[1], match[2]
            output = await self._process.receive()
            if output is None:
                raise StopAsyncIteration
            self._size += len(output.data)
            if self._size > _MOST_OUTPUT:
                raise _too_much()
            if output.stream is Stream.STDERR:
                self._stderr = (self._stderr + output.data)[-2000:]
            else:
                *lines, self._rest = (self._rest + output.data).split(b"\n")
                self._lines = lines[::-1]


def _too_much() -> OrchError:
    return OrchError("The target sent too much output", kind="orch/upgrade-failed")


@functools.cache
def _source(name: str) -> str:
    return (FOLDER / f"{name}.sh").read_text(encoding="utf-8")


def _assignments(settings: Mapping[str, Setting]) -> str:
    # An inherited variable of the same name would stay exported, with its new value.
    lines = (f"{name}={shlex.quote(_text(value))}\n" for name, value in settings.items())
    return f"unset {' '.join(settings)}\n" + "".join(lines)


def _text(value: Setting) -> str:
    if value is None or isinstance(value, bool):
        return "1" if value else ""
    if isinstance(value, str | int):
        return str(value)
    return "\n".join(value)
