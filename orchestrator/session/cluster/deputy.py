"""The process that works for one call on a worker. It visits the targets that it is given.

It has none in waiting, so nothing begins without the controller. When its input ends, because the
call is over or the controller or the worker has died, it stops its targets and removes its files.
"""

import contextlib
import functools
import gc
import itertools
import os
import pickle
import shutil
import sys
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import trio

from orchestrator import relocation
from orchestrator.fleet import failures
from orchestrator.fleet.action import Action, Findings
from orchestrator.fleet.events import Observer, Output
from orchestrator.fleet.result import Failure
from orchestrator.fleet.turn import Turn
from orchestrator.fleet.window import fit_window
from orchestrator.inventory.names import NameEntry, TargetNames
from orchestrator.inventory.target import Target
from orchestrator.session.approach import Approach
from orchestrator.session.cluster.messages import LENGTH, for_controller, unpack
from orchestrator.session.cluster.relay import LEASE_SECONDS
from transports.connector import Connector, open_connector
from transports.options import SshOptions


def serve() -> None:
    gc.set_threshold(100_000, 3, 3)
    # What a module's type prints must not end up among the messages.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    async def main() -> None:
        async with open_connector() as connector, trio.open_nursery() as nursery:
            deputy = Deputy(output, connector, nursery)
            threading.Thread(target=deputy.listen, daemon=True).start()
            await deputy.until_forsaken()
            nursery.cancel_scope.cancel()

    status = 1
    try:
        trio.run(main)
        status = 0
    finally:
        shutil.rmtree(os.environ[relocation.VARIABLE], ignore_errors=True)
        os._exit(status)  # A compile's thread may still be running.


class Deputy:
    def __init__(self, output: BinaryIO, connector: Connector, nursery: trio.Nursery) -> None:
        self._output = output
        self._connector = connector
        self._nursery = nursery
        self._token = trio.lowlevel.current_trio_token()
        self._heard = time.monotonic()
        self._packed: dict[int, bytes] = {}
        self._actions: dict[int, Action] = {}
        self._stand_in = functools.cache(self._make_stand_in)
        self._entries: dict[str, NameEntry] = {}
        self._names = TargetNames(self._entries.keys, self._entries.__getitem__)
        self._visits: dict[int, trio.CancelScope] = {}
        self._numbers = itertools.count()
        self._questions: dict[int, trio.MemorySendChannel[Any]] = {}

    def listen(self) -> None:
        read = sys.stdin.buffer.read
        with contextlib.suppress(Exception):
            while header := read(LENGTH.size):
                name, *arguments = pickle.loads(read(*LENGTH.unpack(header)))
                self._heard = time.monotonic()
                if name != "beat":
                    self._token.run_sync_soon(getattr(self, f"_on_{name}"), *arguments)
        self._token.run_sync_soon(self._nursery.cancel_scope.cancel)

    async def until_forsaken(self) -> None:
        """The worker sees to that sooner, unless it hangs."""
        heard = None
        while heard != self._heard:
            heard = self._heard
            await trio.sleep(max(0, heard + 2 * LEASE_SECONDS - time.monotonic()))

    def tell(self, *message: object) -> None:
        """It blocks while the controller lags, as a slow terminal would."""
        data = for_controller(*message)
        with contextlib.suppress(BrokenPipeError):
            self._output.write(data)
            self._output.flush()

    def call(self, number: int, method: str, *arguments: object) -> None:
        self.tell("call", number, method, arguments)

    async def ask(self, *question: object) -> Any:
        number = next(self._numbers)
        self._questions[number], answers = trio.open_memory_channel[Any](1)
        self.tell("ask", number, *question)
        if isinstance(answer := await answers.receive(), Exception):
            raise answer
        return answer

    def _on_begin(self, cwd: str, places: int, compiles: int | None) -> None:
        Path(folder := relocation.in_copy(cwd)).mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        self._compile_concurrency = compiles
        # As many again may be asked for their exports, while those in the window wait.
        remote = [Target("any", "ssh", SshOptions())] * 2 * places
        self.tell("ready", max(1, fit_window(len(remote), remote) // 2))

    def _on_names(self, packed: bytes) -> None:
        self._entries.update(pickle.loads(packed))

    def _on_action(self, number: int, packed: bytes) -> None:
        self._packed[number] = packed

    def _on_answer(self, number: int, answer: object) -> None:
        self._questions.pop(number).send_nowait(answer)

    def _on_stop(self, number: int) -> None:
        if scope := self._visits.get(number):
            scope.cancel()

    def _on_visit(self, number: int, *details: Any) -> None:
        self._visits[number] = trio.CancelScope()
        self._nursery.start_soon(self._visit, number, *details)

    async def _visit(
        self,
        number: int,
        action: int,
        target: Target,
        timeout: float,
        is_canary: bool,
        approach: Approach,
    ) -> None:
        findings = Findings({})

        def finish(failure: Failure | None) -> None:
            if self._visits.pop(number, None):
                found = findings.value, findings.may_have_changed, findings.learned
                self.tell("ended", number, failure, *found)

        def connect(target: Target) -> Any:
            return self._connector.connect(target.options)

        target = replace(target, other_owner=partial(self._names.other_owner, target.name))
        with self._visits.get(number) or trio.CancelScope():
            try:
                if action not in self._actions:
                    self._actions[action] = unpack(self._packed[action], self._stand_in)
                observer = _Forwarder(self, number)
                turn = Turn(
                    self._actions[action], target, findings, observer, finish, timeout, is_canary
                )
                warn = partial(self.tell, "warn")
                await turn.take(approach.around(connect, warn))
            except Exception as error:
                finish(failures.explain(error))
        finish(failures.INTERRUPTED)

    def _make_stand_in(self, reference: tuple[Any, ...]) -> object:
        kind, *details = reference
        if kind == "callback":
            return partial(self.call, details[0], "__call__")
        from orchestrator.session.cluster import stand_ins  # Commands need no compiler.

        if kind == "exchange":
            return stand_ins.ExchangeStandIn(self, *details)
        if kind == "remarks":
            return stand_ins.RemarksStandIn(self, *details)
        pool = stand_ins.CopyPool(self._compile_concurrency, lambda: self._query)
        self._nursery.start_soon(pool.run)
        return pool

    def _query(self, question: object) -> Any:
        return trio.from_thread.run(self.ask, "query", question, trio_token=self._token)


class _Forwarder(Observer):
    def __init__(self, deputy: Deputy, number: int) -> None:
        self._deputy = deputy
        self._number = number

    def happened(self, target: Target, output: Output) -> None:
        self._deputy.tell("happened", self._number, output)
