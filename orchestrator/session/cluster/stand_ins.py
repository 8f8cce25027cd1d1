"""What an action finds on a worker, in the place of what it had on the controller."""

import contextlib
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakValueDictionary

import trio

from orchestrator import relocation
from orchestrator.actions.apply.remarks import Remarks
from orchestrator.actions.exporting import Exchange
from orchestrator.catalog.tags import TagFilter
from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import CompileRequest
from orchestrator.compile.result import CompileResult
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Visit
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Resource
from orchestrator.language.evaluation.queries import AskQuery


class Controller(Protocol):
    def call(self, number: int, method: str, *arguments: object) -> None: ...

    def tell(self, *message: object) -> None: ...

    async def ask(self, *question: object) -> Any: ...


class ExchangeStandIn(Exchange):
    def __init__(self, controller: Controller, number: int, source: str) -> None:
        self.source = source
        self.imports = {}
        self._controller = controller
        self._number = number
        self._fetching = trio.Lock()

    def publish(self, target: Target, exports: Sequence[Resource]) -> None:
        self._controller.call(self._number, "publish", target, exports)

    async def fetch(self, types: Collection[str]) -> None:
        async with self._fetching:
            if lacking := set(types) - self.imports.keys():
                fetched = await self._controller.ask("imports", self._number, lacking)
                self.imports = {**self.imports, **fetched}


class RemarksStandIn(Remarks):
    def __init__(self, controller: Controller, number: int) -> None:
        super().__init__(TagFilter())
        self._controller = controller
        self._number = number
        self._tags: set[str] = set()

    def note_tags(self, in_catalog: frozenset[str]) -> None:
        if not (self._tags and self._tags >= in_catalog):
            self._controller.call(self._number, "note_tags", in_catalog - self._tags)
            self._tags |= in_catalog

    def note_empty(self, name: str) -> None:
        self._controller.call(self._number, "note_empty", name)

    def warn_once(self, visit: Visit, text: str) -> None:
        if self.is_new(text):
            self._controller.tell("warn_once", self._number, visit.target, text)


class CopyPool(CompilePool):
    """Stops a host whose catalog would differ for having been compiled from a copy."""

    def __init__(self, concurrency: int | None, open_queries: Callable[[], AskQuery]) -> None:
        super().__init__(concurrency, open_queries)
        self._checked: WeakValueDictionary[int, CompileResult] = WeakValueDictionary()
        self._vardirs: dict[str, dict[Path, int]] = {}

    async def compile(
        self,
        request: CompileRequest,
        waiting: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext,
    ) -> CompileResult:
        vardir = dict(request.recipe.paths.server.settings)["vardir"]
        if vardir not in self._vardirs:
            self._vardirs[vardir] = _files_in(vardir)
        result = await super().compile(request, waiting)
        if id(result) in self._checked:
            return result
        if _files_in(vardir) != self._vardirs[vardir]:
            raise OrchError(
                f"The code generated a value and kept it in {vardir}, which on a worker would be "
                "lost. Run with --noop and without --cluster first, so that the controller has it.",
                kind="orch/cluster-error",
            )
        root, steps = relocation.in_copy("/").rstrip("/"), result.steps
        if root in repr(steps.steps) or steps.payload.mentions(root.encode()):
            raise OrchError(
                "The catalog holds the path of one of the project's files, as from "
                "module_directory() or find_file(). On a worker that path differs with every run. "
                "Keep it out of the resources, or run without --cluster.",
                kind="orch/cluster-error",
            )
        self._checked[id(result)] = result
        return result


def _files_in(folder: str) -> dict[Path, int]:
    files = (each for each in Path(folder).rglob("*") if each.name != ".gitignore")
    return {each: each.stat().st_mtime_ns for each in files if each.is_file()}
