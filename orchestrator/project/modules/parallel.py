"""Work in threads that Ctrl-C does not have to wait for."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")
_THREADS = 8


def as_finished(
    work: Callable[[_Item], _Value], items: Sequence[_Item]
) -> Iterator[tuple[_Item, _Value]]:
    """The threads are daemons, unlike an executor's, since a stalled download cannot be ended."""
    waiting = list(reversed(items))
    finished: queue.SimpleQueue[tuple[_Item, _Value] | Exception] = queue.SimpleQueue()

    def serve() -> None:
        while True:
            try:
                item = waiting.pop()
            except IndexError:
                return
            try:
                finished.put((item, work(item)))
            except Exception as error:
                finished.put(error)

    try:
        for _ in range(min(_THREADS, len(items))):
            threading.Thread(target=serve, name="orch modules", daemon=True).start()
        for _ in items:
            outcome = finished.get()
            if isinstance(outcome, Exception):
                raise outcome
            yield outcome
    finally:
        waiting.clear()
