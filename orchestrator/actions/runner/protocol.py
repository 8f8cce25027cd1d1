"""What a runner may say, and reading it from a stream that also carries a login's noise.

docs/architecture.md describes the protocol. Nothing here trusts the target.
"""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec

from orchestrator.errors import OrchError

PROTOCOL_VERSION = 1
MARKER = b"@orch@"
LONGEST_MESSAGE = 64 << 20
MOST_NOISE = 4 << 20
MOST_IN_ALL = 256 << 20
DEEPEST_NESTING = 100
_SURROGATE = re.compile("[\ud800-\udfff]")


class ProtocolError(OrchError):
    kind = "orch/protocol-error"


class _Message(msgspec.Struct, tag_field="event", omit_defaults=True):
    pass


class Hello(_Message, tag="hello"):
    protocol: int
    # Whether content may follow its header as raw bytes, and not as base64 inside it.
    binary: bool
    # Whether its Python can run what the controller's has compiled.
    bytecode: bool = False
    requests: list[str] = []


class Facts(_Message, tag="facts"):
    facts: dict[str, Any]
    external: list[tuple[str, str]] = []  # the name and text of each file or program in facts.d
    failures: list[str] = []  # those that could not be read or run, each with the cause
    used_ruby: bool = False  # whether its last run needed Ruby there


class ResolvedFacts(_Message, tag="ruby_facts"):
    facts: dict[str, Any]
    unavailable: dict[str, str] = {}  # why, for each that Puppet might have found


class Listed(_Message, tag="resources"):
    resources: list[dict[str, Any]]


class RubyStarted(_Message, tag="ruby"):
    runtime: str


class RubyLent(_Message, tag="ruby_lent"):
    argv: list[str]  # runs a task's file, until the runner ends


class Need(_Message, tag="need"):
    contents: list[str]


class Ping(_Message, tag="ping"):
    """Asks whether the controller is still there, where the transport would not tell."""


class RuntimeWanted(_Message, tag="runtime"):
    """Asks which portable runtime there is for this host."""

    machine: str
    glibc: str | None


class Notice(_Message, tag="warning"):
    message: str


class Change(msgspec.Struct, omit_defaults=True):
    attribute: str
    before: Any = None
    after: Any = None
    note: str | None = None
    path: str | None = None
    resource: str | None = None  # one that the step's own has generated
    diff: str | None = None
    noop: bool = False


class Log(msgspec.Struct):
    level: str
    message: str


class StepDone(_Message, tag="step"):
    step: int
    status: Literal["unchanged", "changed", "noop", "deferred", "failed", "skipped", "unscheduled"]
    message: str | None = None
    changes: list[Change] = []
    logs: list[Log] = []
    refreshed: bool = False
    reboot_required: bool = False
    rebooting: bool = False


class Owed(_Message, tag="owed"):
    added: dict[str, str]
    settled: list[str]


class Cleaned(_Message, tag="cleaned"):
    removed_bytes: Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]
    in_use: int


class Done(_Message, tag="done"):
    pass


class Aborted(_Message, tag="error"):
    kind: Literal["locked", "invalid-catalog", "runner-error"]
    message: str


RunnerMessage = (
    Hello
    | Facts
    | ResolvedFacts
    | Listed
    | RubyStarted
    | RubyLent
    | Need
    | Ping
    | RuntimeWanted
    | Notice
    | StepDone
    | Owed
    | Cleaned
    | Done
    | Aborted
)


class _Envelope(msgspec.Struct):
    """msgspec remembers how to check a class, but would study a bare union for each message."""

    message: RunnerMessage


class MessageReader:
    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._noise = 0
        self._total = 0

    def feed(self, data: bytes) -> Iterator[RunnerMessage]:
        self._total += len(data)
        if self._total > MOST_IN_ALL:
            raise ProtocolError(f"the target sent more than {MOST_IN_ALL >> 20} MiB in one run")
        *lines, rest = data.split(b"\n")
        for line in lines:
            whole, self._unfinished = self._unfinished + line, bytearray()
            noise, marker, text = whole.partition(MARKER)
            self.count_noise(len(noise) + (not marker))
            if marker:
                yield _decode(text)
        self._unfinished += rest
        if len(self._unfinished) > LONGEST_MESSAGE:
            raise ProtocolError(f"the target sent a line of over {LONGEST_MESSAGE >> 20} MiB")

    def count_noise(self, size: int) -> None:
        self._noise += size
        if self._noise > MOST_NOISE:
            raise ProtocolError("the target keeps sending output that is not from orch's runner")


def _decode(text: bytearray) -> RunnerMessage:
    try:
        return msgspec.convert({"message": _tamed(json.loads(text), 0)}, _Envelope).message
    except (ValueError, RecursionError, msgspec.ValidationError):
        # The cause would quote the target's text, which may hold a secret.
        raise ProtocolError("the target sent a message that orch cannot read") from None


def _tamed(value: Any, depth: int) -> Any:
    """Bounded in depth, finite, and with bytes that were not UTF-8 spelled out as text."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub(_spell_byte, value)
    if depth > DEEPEST_NESTING:
        raise ValueError("nested too deeply")
    if isinstance(value, list):
        return [_tamed(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_tamed(key, depth): _tamed(item, depth + 1) for key, item in value.items()}
    return str(value) if isinstance(value, float) and value - value != 0 else value


def _spell_byte(match: re.Match[str]) -> str:
    return f"\\x{ord(match[0]) & 0xFF:02X}"
