"""Taking each selected host through both trees."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import trio

from orchestrator.catalog.comparing import compare
from orchestrator.catalog.outline import Outline
from orchestrator.compile.request import CompileRequest, Product
from orchestrator.compile.result import CompileResult
from orchestrator.errors import OrchError
from orchestrator.inventory.target import Target
from orchestrator.language.diagnostics import GapError
from orchestrator.secrecy import REDACTED
from orchestrator.session.diff.data_change import DataChange
from orchestrator.session.diff.document import HostDiff
from orchestrator.session.diff.exports import BothExports
from orchestrator.session.diff.side import Side
from orchestrator.store.hosts import Hosts, StoredFacts, StoredHost

# The pool starts workers only when it sees enough work waiting.
_AT_ONCE = 128
_MOST_REMEMBERED = 64
_DAY = 24 * 3600
_GATHER = "A preview of it, by 'orch run --noop', stores them."


class Comparer:
    def __init__(
        self,
        old: Side,
        new: Side,
        hosts: Hosts,
        ref: str,
        relocate: Callable[[str], str],
        max_fact_age: float,
        data_change: DataChange | None,
    ) -> None:
        self._data_change = data_change
        self._old, self._new = old, new
        self._hosts = hosts
        self._stored = hosts.all()
        self._ref = ref
        self._relocate = relocate
        self._max_fact_age = max_fact_age
        self._exports = BothExports((old, new), hosts, self._stored, self._doubt_exports)
        # Hosts that share their catalogs share the differences. The catalogs keep the ids in use.
        self._compared: dict[tuple[int, int], tuple[list[dict[str, Any]], object]] = {}
        self.doubted_exports: dict[str, dict[str, None]] = {}
        self.changed_exports: list[str] = []

    async def compare(self, pairs: Sequence[tuple[Target | None, Target]]) -> list[HostDiff]:
        """Each pair is a target as the ref has it, if it does, and as the working tree has it."""
        diffs = [HostDiff(target) for _, target in pairs]
        waiting = zip(pairs, diffs, strict=True)

        async def work_through() -> None:
            for (before, _), diff in waiting:
                await self._host(before, diff)
                await trio.lowlevel.checkpoint()

        async with trio.open_nursery() as nursery:
            for _ in range(_AT_ONCE):
                nursery.start_soon(work_through)
        return diffs

    async def _host(self, before: Target | None, diff: HostDiff) -> None:
        host = self._stored.get(diff.target.name)
        if not host or not (facts := self._hosts.facts(host)):
            diff.note("missing-facts", f"not compared: the store has no facts of it. {_GATHER}")
            return
        self._judge_facts(host, facts, diff)
        request = await self._request(self._new, diff.target, host, facts)
        old = new = await self._compile(self._new, request)
        if before is None:
            old = CompileResult([], None)
            diff.note("new-host", f"it is not in the inventory at {self._ref}")
        else:
            earlier = await self._request(self._old, before, host, facts)
            if not self._is_spared(earlier, request, new):
                old = await self._compile(self._old, earlier)
        if isinstance(old, OrchError) or isinstance(new, OrchError):
            self._fail(diff, old, new)
            return
        diff.resources = [] if old is new else self._differences(old, new)
        diff.status = "changed" if diff.resources else "unchanged"
        if _exported(old) != _exported(new):
            self.changed_exports.append(diff.target.name)

    async def _request(
        self, side: Side, target: Target, host: StoredHost, facts: StoredFacts
    ) -> CompileRequest | OrchError:
        try:
            return await side.request(target, host, facts, Product.OUTLINE)
        except OrchError as error:
            return error

    def _is_spared(
        self,
        old: CompileRequest | OrchError,
        new: CompileRequest | OrchError,
        result: CompileResult | OrchError,
    ) -> bool:
        if (
            isinstance(old, OrchError)
            or isinstance(new, OrchError)
            or isinstance(result, OrchError)
        ):
            return False
        return self._data_change is not None and self._data_change.spares(old, new, result)

    async def _compile(
        self, side: Side, request: CompileRequest | OrchError
    ) -> CompileResult | OrchError:
        if isinstance(request, OrchError):
            return request
        try:
            while True:
                result = await side.answer(request, self._exports.imports[side])
                if not result.wanted_exports:
                    return result
                await self._exports.fetch(result.wanted_exports)
        except OrchError as error:
            return error

    def _differences(self, old: CompileResult, new: CompileResult) -> list[dict[str, Any]]:
        outlines: tuple[Outline, Outline] = old.outline, new.outline
        key = id(old.outline), id(new.outline)
        if key not in self._compared:
            if len(self._compared) >= _MOST_REMEMBERED:
                del self._compared[next(iter(self._compared))]
            self._compared[key] = compare(*outlines, self._relocate), outlines
        return self._compared[key][0]

    def _fail(self, diff: HostDiff, *outcomes: CompileResult | OrchError) -> None:
        old, new = (self._message(it) if isinstance(it, OrchError) else "" for it in outcomes)
        is_gap = [isinstance(each, GapError) for each in outcomes]
        if old and old != new:
            kind = "missing-input" if is_gap[0] else "failed-at-ref"
            diff.note(kind, f"it does not compile at {self._ref}: {old}")
        if new:
            where = f"at {self._ref} or in" if old == new else "in"
            kind = "missing-input" if is_gap[1] else "failed"
            hint = (
                "\nIf it is a fact that is missing, 'orch run --noop' on this host stores it."
                * is_gap[1]
            )
            diff.note(kind, f"it does not compile {where} the working tree: {new}{hint}")
        is_unknown = is_gap[1] if new else is_gap[0]
        diff.status = "unknown" if is_unknown else "failed" if new else "repaired"

    def _message(self, error: OrchError) -> str:
        """Positions in the working tree are relative to the current folder, so all are."""
        here = re.escape(os.path.join(os.getcwd(), ""))
        return re.sub(rf"(?<!\S){here}(?=\S+:\d)", "", self._relocate(str(error)))

    def _judge_facts(self, host: StoredHost, facts: StoredFacts, diff: HostDiff) -> None:
        diff.facts_time = host.facts_time
        days = (time.time() - (host.facts_time or 0)) / _DAY
        if days > self._max_fact_age:
            age = f"{days:.0f} days old" if days >= 2 else "older than --max-fact-age"
            diff.note("old-facts", f"its facts are {age}")
        if host.withholds_facts:
            names = ", ".join(_withheld({**facts.own, **facts.of_modules})) or "the largest"
            diff.note(
                "withheld-facts",
                f"the store withholds some of its facts ({names}), so what the code makes of "
                "those may be wrong",
            )

    def _doubt_exports(self, name: str, message: str) -> None:
        self.doubted_exports.setdefault(name, {})[self._relocate(message)] = None


def _exported(result: CompileResult) -> list[object]:
    return [(each.ref, each.parameters) for each in result.exports]


def _withheld(facts: dict[str, Any]) -> Iterator[str]:
    return (name for name, value in sorted(facts.items()) if REDACTED in f"{name}{value}")
