"""Blocks that run side by side, each on a thread.

The evaluator is not thread-safe, so they take turns: one evaluates while the others wait for
their targets.
"""

import itertools
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

from orchestrator.errors import OrchError
from orchestrator.language.evaluation.dispatch import Return
from orchestrator.plans.errors import PlanError
from orchestrator.plans.objects import FutureValue

_CURRENT: ContextVar[FutureValue | None] = ContextVar("future", default=None)
_OF_THIS_PLAN: ContextVar[list[FutureValue]] = ContextVar("futures")


class _GivenUp(BaseException):
    """Ends a block that has timed out. It is no Exception, so that the block cannot catch it."""


class Futures:
    def __init__(self) -> None:
        self.turn = threading.Lock()
        self._numbers = itertools.count(1)
        self._all: list[FutureValue] = []

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Lets other blocks evaluate while this one waits."""
        _stop_if_given_up()
        self.turn.release()
        try:
            yield
        finally:
            self.turn.acquire()
        _stop_if_given_up()

    @contextmanager
    def own_list(self) -> Iterator[None]:
        """For one call of a plan, whose `wait()` is only for the blocks that it has started."""
        outer = _OF_THIS_PLAN.set([])
        try:
            yield
        finally:
            _OF_THIS_PLAN.reset(outer)

    def of_this_plan(self) -> list[FutureValue]:
        """What `wait()` is for when it names none."""
        if _CURRENT.get() in _OF_THIS_PLAN.get():
            raise PlanError(
                "wait() cannot be called without futures in a background block, "
                "which would wait for itself",
                "bolt/infinite-wait",
            )
        return list(_OF_THIS_PLAN.get())

    def background(self, block: Callable[[], Any], name: str | None) -> FutureValue:
        future = self.start(block, name)
        _OF_THIS_PLAN.get().append(future)
        return future

    def start(self, block: Callable[[], Any], name: str | None = None) -> FutureValue:
        future = FutureValue(next(self._numbers), name)
        self._all.append(future)

        def work() -> None:
            _CURRENT.set(future)
            with self.turn:
                try:
                    future.value = block()
                except Return as jump:
                    future.value = jump.value
                except BaseException as error:  # For whoever waits.
                    future.error = future.error or error
                future.ended.set()

        threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
        return future

    def wait(self, futures: Iterable[FutureValue], timeout: float | None = None) -> None:
        """A block that outlasts the timeout fails. It finishes its step, and begins no other."""
        futures = list(futures)
        if _CURRENT.get() in futures:
            raise PlanError("A background block cannot wait for itself")
        began = time.monotonic()
        with self.waiting():
            for future in futures:
                if not future.error:
                    future.ended.wait(timeout and max(0, began + timeout - time.monotonic()))
        for future in futures:
            future.awaited = True
            if future.state == "running":
                details = {"future": future.name}
                text = f"{future} timed out after {timeout:g} s"
                future.error = PlanError(text, "bolt/future-timeout-error", details)

    def drain(self) -> list[FutureValue]:
        """Wait for every block, and give those that failed unnoticed."""
        for future in self._all:
            with self.waiting():
                future.ended.wait()
        unnoticed = [each for each in self._all if each.error and not each.awaited]
        for future in unnoticed:
            if future.error and not isinstance(future.error, OrchError):
                raise future.error
        return unnoticed


def current_future() -> FutureValue | None:
    """None in the plan's own flow."""
    return _CURRENT.get()


def _stop_if_given_up() -> None:
    if (future := _CURRENT.get()) and future.error:
        raise _GivenUp
