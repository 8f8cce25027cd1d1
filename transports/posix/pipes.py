"""A process behind three pipes on the controller.

They are plain descriptors, since trio's streams cannot be waited on two at a time without loss.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import trio

from transports.base import Output, Stream
from transports.posix.connection import PosixProcess

_READ_SIZE = 65536


class Ends(NamedTuple):
    stdin: int
    stdout: int
    stderr: int


@contextmanager
def open_pipes(make_stdin: Callable[[], tuple[int, int]] = os.pipe) -> Iterator[tuple[Ends, Ends]]:
    """Our ends and the process's. Those close with the block, and ours too if it fails."""
    with ExitStack() as theirs, ExitStack() as ours:

        def share(ends: tuple[int, int], our_end: int) -> tuple[int, int]:
            ours.callback(os.close, ends[our_end])
            theirs.callback(os.close, ends[1 - our_end])
            os.set_blocking(ends[our_end], False)
            return ends[our_end], ends[1 - our_end]

        pairs = share(make_stdin(), 1), share(os.pipe(), 0), share(os.pipe(), 0)
        yield Ends(*(pair[0] for pair in pairs)), Ends(*(pair[1] for pair in pairs))
        ours.pop_all()


class PipedProcess(PosixProcess):
    def __init__(self, ends: Ends) -> None:
        self._stdin: int | None = ends.stdin
        self._outputs = {ends.stdout: Stream.STDOUT, ends.stderr: Stream.STDERR}

    async def send(self, data: bytes) -> None:
        rest = memoryview(data)
        await trio.lowlevel.checkpoint()
        with suppress(OSError, trio.ClosedResourceError):
            while rest and self._stdin is not None:
                try:
                    rest = rest[os.write(self._stdin, rest) :]
                except BlockingIOError:
                    await trio.lowlevel.wait_writable(self._stdin)

    async def close_stdin(self) -> None:
        self._close_stdin()
        await trio.lowlevel.checkpoint()

    async def receive(self) -> Output | None:
        await trio.lowlevel.checkpoint()
        while self._outputs:
            for descriptor in list(self._outputs):
                try:
                    data = os.read(descriptor, _READ_SIZE)
                except BlockingIOError:
                    continue
                stream = self._outputs.pop(descriptor)
                if data:
                    # It goes to the back, so that a flood on one stream cannot starve the other.
                    self._outputs[descriptor] = stream
                    return Output(stream, data)
                _close(descriptor)
            async with trio.open_nursery() as nursery:
                for descriptor in self._outputs:
                    nursery.start_soon(_cancel_when_readable, descriptor, nursery.cancel_scope)
        return None

    def close(self) -> None:
        self._close_outputs()
        self._close_stdin()

    def _close_outputs(self) -> None:
        while self._outputs:
            _close(self._outputs.popitem()[0])

    def _close_stdin(self) -> None:
        if self._stdin is not None:
            _close(self._stdin)
            self._stdin = None


async def _cancel_when_readable(descriptor: int, scope: trio.CancelScope) -> None:
    with suppress(trio.ClosedResourceError):
        await trio.lowlevel.wait_readable(descriptor)
    scope.cancel()


def _close(descriptor: int) -> None:
    trio.lowlevel.notify_closing(descriptor)
    os.close(descriptor)
