"""Serving a run's requests: from shared results, in this process, and in workers if that pays.

A worker takes about a second to become as quick as this process, so none is started until the
requests that are waiting would take longer than that.
"""

import contextlib
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from weakref import WeakKeyDictionary

import trio

from orchestrator.compile.compiler import Compiler
from orchestrator.compile.places import Place, ThisProcess, WorkerLostError, WorkerProcess
from orchestrator.compile.request import CompileRequest
from orchestrator.compile.result import CompileResult
from orchestrator.compile.sharing import SharedResults
from orchestrator.language.codebase import CodePaths
from orchestrator.language.evaluation.queries import AskQuery, refuse_queries

_WORTH_A_WORKER_SECONDS = 1.0
# Until a second compile begins, all who wait may yet share the first one's result.
_FIRST_COMPILE_SECONDS = 3.0
_LOOK_EVERY_SECONDS = 0.1
# A worker idles while its result is fetched, and each step of that waits for the compile in this
# process to give up the interpreter. Python's own 5 ms would cost a worker a third of its time.
_TURN_SECONDS = 0.0003


def _cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1


class CompilePool:
    def __init__(
        self,
        concurrency: int | None = None,
        open_queries: Callable[[], AskQuery] = lambda: refuse_queries,
    ) -> None:
        """This process counts as one of `concurrency` places.

        What `open_queries` gives must repeat its answers. Each of a plan's blocks has its own.
        """
        self._queries: WeakKeyDictionary[object, AskQuery] = WeakKeyDictionary()
        self._open_queries = open_queries
        self._most_places = concurrency or _cores()
        self._shared = SharedResults()
        self._here = ThisProcess()
        self._places: list[Place] = [self._here]
        self._idle: list[Place] = [self._here]
        self._free = trio.Semaphore(1)
        self._is_needed = trio.Event()
        self._begun = 0
        self._running_since: dict[Place, float] = {}
        self._last_seconds = 0.0
        self._wanted_first: frozenset[str] = frozenset()

    def load(self, paths: CodePaths) -> Compiler:
        """Parse the manifest now, so that its errors come before any host is contacted."""
        return self._here.compiler(paths)

    async def compile(
        self,
        request: CompileRequest,
        waiting: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext,
    ) -> CompileResult:
        """`waiting` is entered for as long as the request only waits for its turn."""
        if shared := self._shared.find(request):
            return shared
        self._is_needed.set()
        with waiting():
            await self._free.acquire()
        place = self._idle.pop()
        try:
            return self._shared.find(request) or await self._compile_in(place, request)
        finally:
            self._give(place)

    async def run(self) -> None:
        """Starts workers as they are needed. Cancel it to end them, and every Ruby."""
        usual_turn = sys.getswitchinterval()
        try:
            await self._is_needed.wait()
            async with trio.open_nursery() as nursery:
                while len(self._places) < self._most_places:
                    await trio.sleep(_LOOK_EVERY_SECONDS)
                    for _ in range(self._workers_wanted()):
                        sys.setswitchinterval(min(usual_turn, _TURN_SECONDS))
                        self._places.append(worker := WorkerProcess())
                        nursery.start_soon(self._start, worker)
            await trio.sleep_forever()
        finally:
            if len(self._places) > 1:
                sys.setswitchinterval(usual_turn)
            for place in self._places:
                await place.aclose()

    async def _compile_in(self, place: Place, request: CompileRequest) -> CompileResult:
        if request.host.may_stop_early:
            request = replace(request, host=replace(request.host, stop_at=self._wanted_first))
        ask = self._queries.setdefault(request.recipe.block or self, self._open_queries())
        self._begun += 1
        is_first = self._begun == 1
        began = self._running_since[place] = trio.current_time()
        try:
            result = await place.compile(request, ask)
        finally:
            del self._running_since[place]
            if not is_first:  # The first also parses the modules, and starts Ruby.
                self._last_seconds = trio.current_time() - began
        if request.host.may_stop_early:
            self._wanted_first |= result.wanted_facts
        self._shared.keep(request, result)
        return result

    def _workers_wanted(self) -> int:
        waiting = self._free.statistics().tasks_waiting
        starting = len(self._places) - len(self._running_since) - len(self._idle)
        if not waiting or not self._running_since or starting:
            return 0
        running_for = trio.current_time() - max(self._running_since.values())
        if self._begun == 1:
            return int(running_for > _FIRST_COMPILE_SECONDS)
        backlog = waiting * max(self._last_seconds, running_for)
        worth = int(backlog / _WORTH_A_WORKER_SECONDS) + 1 - len(self._places)
        is_stuck = running_for > _FIRST_COMPILE_SECONDS
        return max(is_stuck, min(worth, waiting, self._most_places - len(self._places)))

    async def _start(self, worker: WorkerProcess) -> None:
        # A worker that cannot start gets no requests. The other places serve them.
        with contextlib.suppress(WorkerLostError):
            await worker.start()
            self._give(worker)

    def _give(self, place: Place) -> None:
        self._idle.append(place)
        self._free.release()
