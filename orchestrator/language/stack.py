"""Room for deeply nested code, without raising the recursion limit of the whole process.

Python counts frames for each thread, so a call that finds the stack half used goes on in a new one.
"""

import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

# Enough for a Puppet function to call itself some 400 times.
_MOST_THREADS = 12
_THREADS = ContextVar("threads", default=0)
_Value = TypeVar("_Value")


def with_room(call: Callable[..., _Value], *arguments: Any) -> _Value:
    try:
        sys._getframe(sys.getrecursionlimit() // 2)
    except ValueError:
        pass
    else:
        return _in_new_thread(call, arguments)
    return call(*arguments)


def _in_new_thread(call: Callable[..., _Value], arguments: tuple[Any, ...]) -> _Value:
    if (threads := _THREADS.get()) >= _MOST_THREADS:
        raise RecursionError
    returned: list[_Value] = []
    raised: list[BaseException] = []

    def work() -> None:
        _THREADS.set(threads + 1)
        try:
            returned.append(call(*arguments))
        except BaseException as error:
            raised.append(error)

    thread = threading.Thread(target=copy_context().run, args=[work], daemon=True)
    thread.start()
    thread.join()
    if raised:
        raise raised[0]
    return returned[0]
