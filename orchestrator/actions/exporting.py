"""An action's side of exported resources: telling its host's, and getting those of the others."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace

from orchestrator.compile.request import HostProfile
from orchestrator.compile.result import CompileResult
from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import Observer
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Imports, Resource


class Exchange(Observer, ABC):
    """It serves one fan-out, which it watches to know whose exports are on their way."""

    # Names the code that is being applied.
    source: str
    # Those of the types that have been fetched so far.
    imports: Imports

    @abstractmethod
    def publish(self, target: Target, exports: Sequence[Resource]) -> None: ...

    @abstractmethod
    async def fetch(self, types: Collection[str]) -> None:
        """Add them to `imports`, or raise OrchError if any host's exports cannot be had."""


async def with_imports(
    exchange: Exchange,
    visit: Visit,
    host: HostProfile,
    compile_for: Callable[[HostProfile], Awaitable[tuple[HostProfile, CompileResult]]],
) -> tuple[HostProfile, CompileResult]:
    """Repeat `compile_for` until it has the exports of every type that it collects."""
    while True:
        host, result = await compile_for(replace(host, imports=exchange.imports))
        exchange.publish(visit.target, result.exports)
        if not result.wanted_exports:
            return host, result
        with visit.clock_stopped():
            await exchange.fetch(result.wanted_exports)
