"""Ruby for a plan, whose blocks may each be inside a Ruby function at the same time.

A function that runs a step keeps its process until the step has ended, and other blocks go on
meanwhile. So each block borrows a process of its own.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.language.codebase import LazyRuby
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.plans.futures import Futures, current_future
from orchestrator.plans.objects import FutureValue

_MOST_SIDE_BY_SIDE = 8


class _Loan(NamedTuple):
    borrower: FutureValue | None
    ruby: LazyRuby
    # For blocks that start inside this call, which must not wait for the place that it has.
    places: threading.Semaphore


_LOAN: ContextVar[_Loan | None] = ContextVar("ruby", default=None)


class Rubies:
    def __init__(self, make: Callable[[], LazyRuby], futures: Futures) -> None:
        self._make = make
        self._futures = futures
        self._all: list[LazyRuby] = []
        self._idle: list[LazyRuby] = []
        self._places = threading.Semaphore(_MOST_SIDE_BY_SIDE)

    def call(
        self, site: CallSite, name: str, path: Path, arguments: list[Any], block: Block | None
    ) -> Any:
        with self._borrowed() as ruby:
            return ruby.call(site, name, path, arguments, block)

    def render(self, site: CallSite, source: str, path: str | None) -> str:
        with self._borrowed() as ruby:
            return ruby.render(site, source, path)

    def close(self) -> None:
        for ruby in self._all:
            ruby.close()

    @contextmanager
    def _borrowed(self) -> Iterator[LazyRuby]:
        outer = _LOAN.get()
        if outer and outer.borrower is current_future():
            yield outer.ruby
            return
        places = outer.places if outer else self._places
        while not places.acquire(blocking=False):
            with self._futures.waiting(), places:
                pass
        if not self._idle:
            self._all.append(self._make())
            self._idle.append(self._all[-1])
        ruby = self._idle.pop()
        token = _LOAN.set(_Loan(current_future(), ruby, threading.Semaphore(_MOST_SIDE_BY_SIDE)))
        try:
            yield ruby
        finally:
            _LOAN.reset(token)
            self._idle.append(ruby)
            places.release()
