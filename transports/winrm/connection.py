"""A connection to a Windows host, which owns its remote shells.

Only deleting a shell ends a whole process tree. So processes that run at the same time have a
shell each, and a shell is used again only after its process has ended by itself.
"""

import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TypeVar

import trio

from transports.base import Admission, Client, Connection, Process, Shell
from transports.errors import AuthenticationError, TransportError
from transports.options import WinrmOptions
from transports.powershell.shell import PowerShell
from transports.winrm import replies, requests
from transports.winrm.client import WsmanClient
from transports.winrm.faults import BusyError, ProfileUnloadedError, QuotaError, ShellGoneError
from transports.winrm.process import WinrmProcess

_CLEANUP_SECONDS = 5
_LAST_TRY_SECONDS = 1
# Faults that refuse a request outright, and that a new shell may not meet.
_PASSING = (ProfileUnloadedError, BusyError, ShellGoneError)
_PAUSES = (0.2, 1, 3, 10, 15)
_Value = TypeVar("_Value")


class WinrmConnection(Connection):
    def __init__(self, client: WsmanClient) -> None:
        self._client = client
        self._spare_shells: list[str] = []
        self._open_shells: set[str] = set()
        self._patience = _CLEANUP_SECONDS

    async def open(self) -> None:
        await self._client.connect()
        self._spare_shells.append(await _with_retries(self._create_shell))

    async def aclose(self) -> None:
        try:
            with self._cleaning_up():
                for shell_id in list(self._open_shells):
                    await self._delete_shell(shell_id)
        finally:
            self._client.close()

    @asynccontextmanager
    async def start(self, command_line: str) -> AsyncIterator[Process]:
        shell_id, command_id = await self._launch(command_line)
        process = WinrmProcess(self._client, shell_id, command_id)
        try:
            async with _background() as nursery:
                nursery.start_soon(process.run)
                yield process
        finally:
            with self._cleaning_up():
                if process.exit_code is None:
                    await self._delete_shell(shell_id)
                else:
                    await self._release(shell_id, command_id)

    @contextmanager
    def _cleaning_up(self) -> Iterator[None]:
        """Goes on after Ctrl-C, but a silent host is given its full time only once."""
        with trio.move_on_after(self._patience, shield=True) as scope:
            yield
        if scope.cancelled_caught:
            self._patience = _LAST_TRY_SECONDS

    async def _launch(self, command_line: str) -> tuple[str, str]:
        while self._spare_shells:
            # It has expired, or used up its operations. Either way nothing was run.
            with suppress(*_PASSING, QuotaError):
                return await self._launch_in(self._spare_shells.pop(), command_line)

        async def in_a_new_shell() -> tuple[str, str]:
            return await self._launch_in(await self._create_shell(), command_line)

        return await _with_retries(in_a_new_shell)

    async def _launch_in(self, shell_id: str, command_line: str) -> tuple[str, str]:
        try:
            reply = await self._client.call(requests.command(shell_id, command_line))
            return shell_id, replies.command_id(reply)
        except BaseException:
            with self._cleaning_up():
                await self._delete_shell(shell_id)
            raise

    async def _release(self, shell_id: str, command_id: str) -> None:
        """A finished command counts against the host's quotas until it gets this signal."""
        try:
            await self._client.call(requests.terminate(shell_id, command_id))
        except TransportError:
            await self._delete_shell(shell_id)
        else:
            self._spare_shells.append(shell_id)

    async def _create_shell(self) -> str:
        # With an id of our choosing, the shell can be deleted even if the reply is lost.
        proposed = str(uuid.uuid4()).upper()
        reply_awaited = trio.CancelScope(shield=True)
        await trio.lowlevel.checkpoint()
        self._open_shells.add(proposed)
        async with _background() as nursery:
            nursery.start_soon(_limit_once_cancelled, reply_awaited)
            with reply_awaited:
                try:
                    reply = await self._client.call(requests.create(proposed))
                except (QuotaError, AuthenticationError, ProfileUnloadedError):
                    self._open_shells.remove(proposed)
                    raise
                shell_id = replies.shell_id(reply)
                self._open_shells.remove(proposed)
                self._open_shells.add(shell_id)
        await trio.lowlevel.checkpoint()
        return shell_id

    async def _delete_shell(self, shell_id: str) -> None:
        """If this fails, `aclose` tries again; after that the host's idle timeout is left."""
        with suppress(TransportError):
            with suppress(ShellGoneError):
                await self._client.call(requests.delete(shell_id))
            self._open_shells.discard(shell_id)


async def _with_retries(attempt: Callable[[], Awaitable[_Value]]) -> _Value:
    for pause in _PAUSES:
        with suppress(*_PASSING):
            return await attempt()
        await trio.sleep(pause)
    return await attempt()


async def _limit_once_cancelled(shielded: trio.CancelScope) -> None:
    try:
        await trio.sleep_forever()
    finally:
        shielded.deadline = trio.current_time() + _CLEANUP_SECONDS


@asynccontextmanager
async def _background() -> AsyncIterator[trio.Nursery]:
    """A nursery whose tasks end with the block, and which leaves the block's error ungrouped."""
    failure = None
    async with trio.open_nursery() as nursery:
        try:
            yield nursery
        except BaseException as error:
            failure = error
        nursery.cancel_scope.cancel()
    if failure is not None:
        raise failure


@asynccontextmanager
async def open_winrm(options: WinrmOptions) -> AsyncIterator[Connection]:
    """Log in and open a shell, or raise a `TransportError` that names the cause."""
    connection = WinrmConnection(WsmanClient(options))
    try:
        await connection.open()
        yield connection
    finally:
        await connection.aclose()


class WinrmClient(Client[WinrmOptions]):
    @asynccontextmanager
    async def connect(self, options: WinrmOptions) -> AsyncIterator[Shell]:
        async with open_winrm(options) as connection:
            shell = PowerShell(connection, options)
            shell.admission = Admission(options.user)
            yield shell
