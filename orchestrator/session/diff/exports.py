"""What the whole inventory exports in each tree. None of this runs until a host collects."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import trio

from orchestrator.compile.request import Product
from orchestrator.errors import OrchError
from orchestrator.fleet.action import first_line
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Import, Imports, Resource
from orchestrator.session.core import in_thread
from orchestrator.session.diff.side import Side
from orchestrator.session.exports import may_export, stored_resource
from orchestrator.store.hosts import Hosts, StoredHost

# The pool starts workers only when it sees enough work waiting.
_AT_ONCE = 128


class BothExports:
    def __init__(
        self,
        sides: Sequence[Side],
        hosts: Hosts,
        stored: dict[str, StoredHost],
        warn: Callable[[str, str], None],
    ) -> None:
        """`warn` is given a host's name, and what is amiss with it."""
        self.imports: dict[Side, Imports] = {side: {} for side in sides}
        self._hosts = hosts
        self._stored = stored
        self._warn = warn
        self._certnames: dict[Side, dict[str, str]] = {}
        self._found: dict[Side, dict[str, Sequence[Resource]]] = defaultdict(dict)
        self._unknown: dict[str, str] = {}
        self._lock = trio.Lock()

    async def fetch(self, types: Collection[str]) -> None:
        async with self._lock:
            if not self._certnames:
                await self._compile_all()
            for type_name in types:
                for side, imports in self.imports.items():
                    if type_name not in imports:
                        self.imports[side] = {**imports, type_name: self._of(side, type_name)}

    def _of(self, side: Side, type_name: str) -> list[Import]:
        """A host that cannot be compiled in either tree has its stored exports in both."""
        rows, imports = self._hosts.exports(type_name), []
        own_source = list(self.imports)[-1].code.source
        for name, certname in sorted(self._certnames[side].items(), key=lambda pair: pair[1]):
            row, cause = rows.get(name), self._unknown.get(name)
            exports = (
                [] if cause else [it for it in self._found[side][name] if it.type == type_name]
            )
            if row and not exports and (cause or row.source != own_source):
                exports = list(map(stored_resource, row.resources or ()))
            if cause:
                what = "those of its last run are used" if exports else "none are collected"
                self._warn(name, f"its exports cannot be compiled, so {what}: {cause}")
            imports += [Import(certname, each) for each in exports]
        return imports

    async def _compile_all(self) -> None:
        def exporters() -> list[tuple[Side, Target]]:
            found = [(side, side.target(name)) for side in self.imports for name in _names(side)]
            return [(side, target) for side, target in found if target]

        work = await in_thread(exporters)
        self._certnames = {
            side: {target.name: target.certname for own, target in work if own is side}
            for side in self.imports
        }
        waiting = iter(work)

        async def work_through() -> None:
            for side, target in waiting:
                host = self._stored.get(target.name)
                if not host or not (facts := self._hosts.facts(host)):
                    self._unknown[target.name] = "the store lacks its facts"
                    continue
                try:
                    result = await side.compile(target, host, facts, Product.EXPORTS, {})
                    self._found[side][target.name] = result.exports
                except OrchError as error:
                    self._unknown[target.name] = first_line(str(error))

        async with trio.open_nursery() as nursery:
            for _ in range(_AT_ONCE):
                nursery.start_soon(work_through)


def _names(side: Side) -> list[str]:
    members = side.inventory.tree.members
    return [name for name, it in members.items() if may_export(side.inventory.data(it).vars)]
