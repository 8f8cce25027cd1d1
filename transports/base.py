"""The interfaces that every transport and shell dialect implements, on trio."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Generic, Literal, NamedTuple, TypeVar

from transports.options import PosixOptions, WinrmOptions

MOST_CHATTER = 4 << 20
"""Bytes that a login, or a script of orch's own, may print unasked before it counts as endless."""

AskSecret = Callable[[str], str | None]
"""Shows a prompt and returns the answer, or None. It may block: it runs on a worker thread."""

_Options = TypeVar("_Options")


class Stream(enum.StrEnum):
    STDOUT = "stdout"
    STDERR = "stderr"


class Output(NamedTuple):
    stream: Stream
    data: bytes


class PublicKey(NamedTuple):
    """SHA-256 digests, in hex, of a key and of the authority that certified it, if one did."""

    digest: str
    authority: str | None = None


class Admission(NamedTuple):
    """How a connection got in, and how to get in again."""

    user: str | None = None
    key: PublicKey | None = None
    by_password: bool = False
    spare_keys: tuple[PublicKey, ...] = ()
    """The other keys that a login would offer and could sign with."""
    again: "Callable[[], AbstractAsyncContextManager[Shell]] | None" = None
    """Opens a shell through a new login. The local transport has none."""


class Process(ABC):
    """A running process. One task may send while another receives; both have back-pressure."""

    @abstractmethod
    async def send(self, data: bytes) -> None:
        """Write to its stdin. Data for a process that no longer reads is dropped."""

    @abstractmethod
    async def close_stdin(self) -> None: ...

    @abstractmethod
    async def receive(self) -> Output | None:
        """The next piece of output, in order of arrival, or None after the last."""

    @abstractmethod
    async def wait(self) -> int:
        """Its exit code, once `receive` has returned None; 128 + N after signal N.

        A script on Windows has a signed 32-bit code.
        """


class Connection(ABC):
    """An open connection to one host. It knows nothing of quoting or privilege."""

    @abstractmethod
    def start(self, command_line: str) -> AbstractAsyncContextManager[Process]:
        """Hand a command line to the host as it is."""


class Shell(ABC):
    """A connection together with the dialect that its host speaks."""

    dialect: Literal["posix", "powershell"]
    options: PosixOptions | WinrmOptions
    admission = Admission()

    @abstractmethod
    def start(
        self,
        script: str,
        *,
        env: Mapping[str, str] | None = None,
        run_as: str | None = None,
        users_shell: bool = False,
    ) -> AbstractAsyncContextManager[Process]:
        """Run a script in this dialect, as `run_as` or else the target's configured user.

        Values in `env` appear on no command line. The process shows only the script's own
        output. Leaving the block before the script has ended, by cancellation too, ends it
        and its process group.

        `users_shell` is for text that the user typed: it runs in their login shell, if that
        speaks a superset of this dialect.
        """


class Client(ABC, Generic[_Options]):
    """One transport's way to its targets. It holds what their connections share."""

    def __init__(self, ask_secret: AskSecret | None) -> None:
        self.ask_secret = ask_secret

    @abstractmethod
    def connect(self, options: _Options) -> AbstractAsyncContextManager[Shell]:
        """Open a shell on a target, or raise a `TransportError` that names the cause."""

    async def aclose(self) -> None:
        """Close what was shared."""
