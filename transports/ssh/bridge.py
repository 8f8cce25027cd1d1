"""Runs asyncio, which asyncssh needs, on one thread beside trio.

A thread rather than trio's guest mode, so that connections still answer keepalives while the
trio side is busy compiling a catalog.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import asyncssh
import trio

T = TypeVar("T")


class _Loop(asyncio.SelectorEventLoop):
    """Drops writes to a socket that has broken, for each of which asyncio would log a warning.

    The loss is reported once, as an error of that connection.
    """

    async def create_connection(self, *arguments: Any, **options: Any) -> Any:
        transport, protocol = await super().create_connection(*arguments, **options)
        write = transport.write
        vars(transport)["write"] = lambda data: None if transport.is_closing() else write(data)
        return transport, protocol

    def run_in_executor(self, executor: Any, func: Any, *arguments: Any) -> Any:  # type: ignore[override]
        # asyncssh checks its options on a thread in case they name files. Ours never do, and the
        # threads cost a tenth of a login.
        if getattr(func, "func", None) is not asyncssh.SSHClientConnectionOptions:
            return super().run_in_executor(executor, func, *arguments)
        checked = self.create_future()
        checked.set_result(func(*arguments))
        return checked


class Bridge:
    def __init__(self, thread: str = "ssh") -> None:
        self._loop = _Loop()
        # Name lookups run here, and a few slow ones must not hold up the rest.
        self._loop.set_default_executor(ThreadPoolExecutor(64))
        self._trio = trio.lowlevel.current_trio_token()
        self._thread = threading.Thread(target=self._loop.run_forever, name=thread, daemon=True)
        self._thread.start()

    def to_asyncio(self, function: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(function)

    def to_trio(self, function: Callable[[], object]) -> None:
        self._trio.run_sync_soon(function)

    async def call(self, function: Callable[..., Coroutine[Any, Any, T]], *arguments: object) -> T:
        """Await an asyncio function from trio.

        Cancellation is passed on and then waited for. A function that finishes regardless has
        its result returned, so that nothing that it opened is left without an owner.
        """
        await trio.lowlevel.checkpoint_if_cancelled()
        done = trio.Event()
        task: asyncio.Task[T]

        def begin() -> None:
            nonlocal task
            task = self._loop.create_task(function(*arguments))
            task.add_done_callback(lambda _: self.to_trio(done.set))

        self.to_asyncio(begin)
        try:
            await done.wait()
        except (trio.Cancelled, KeyboardInterrupt) as interruption:
            self.to_asyncio(lambda: task.cancel())
            with trio.CancelScope(shield=True):
                await done.wait()
            if task.cancelled() or task.exception() or isinstance(interruption, KeyboardInterrupt):
                raise
        return task.result()

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            await self.call(_cancel_other_tasks)
        self.to_asyncio(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _cancel_other_tasks() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
