"""One call of `diff`: the two trees, their inventories, and the document."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, OrchError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.loading import load_inventory
from orchestrator.inventory.target import Target
from orchestrator.project.environments import in_environment
from orchestrator.project.settings import Project
from orchestrator.session.core import in_thread
from orchestrator.session.diff.comparing import Comparer
from orchestrator.session.diff.data_change import find_data_change
from orchestrator.session.diff.document import HostDiff, document
from orchestrator.session.diff.side import Side
from orchestrator.session.diff.trees import Tree, Trees
from orchestrator.session.environments import ProjectView, warn_of_absent_modules
from orchestrator.session.events import Ask
from orchestrator.session.flags import Flags, PathLike, connection_overrides
from orchestrator.session.operation import Operation
from orchestrator.session.plugins import LocalController
from orchestrator.session.sources import find_manifest
from orchestrator.store.database import using_store
from orchestrator.store.hosts import Hosts


@dataclass
class DiffCall:
    operation: Operation
    view: ProjectView
    inventory: Inventory
    inventory_file: Path | None
    ask: Ask
    ref: str
    manifest: PathLike | None
    max_fact_age: float

    async def run(self, targets: list[Target]) -> dict[str, Any]:
        self._trees = Trees(self.ref, self.operation.resources)
        try:
            old, new = await in_thread(self._open)
            pairs = await in_thread(
                lambda: [(it if it.ad_hoc else old.target(it.name), it) for it in targets]
            )
        except InputError as error:
            raise InputError(self._trees.relocate(str(error)), kind=error.kind) from None
        with using_store() as database:
            hosts = Hosts(database, self.view.project.fleet)
            comparer = Comparer(
                old,
                new,
                hosts,
                self.ref,
                self._trees.relocate,
                self.max_fact_age,
                self._data_change,
            )
            diffs = await comparer.compare(pairs)
        others = self._problems_beside(diffs, comparer, old, new)
        return document(self.ref, self._trees.commit, diffs, others)

    def _open(self) -> tuple[Side, Side]:
        own = in_environment(self.view.project, self.view.chosen, lambda _: None, None)
        if self.manifest is not None:
            find_manifest(own, self.manifest, None)
        old, new = self._trees.open(self.view, self.operation.warn)
        if new.project is self.view.project:
            warn_of_absent_modules(own, self.operation.warn)
        self._data_change = find_data_change(self.view.project, self._trees.top, self._trees.commit)
        self._pool = self.operation.open_compile_pool()
        return self._side(old, self._inventory_of(old)), self._side(new, self.inventory)

    def _inventory_of(self, tree: Tree) -> Inventory:
        """One that the ref lacks, as in a project that has just got it, counts for both."""
        path = tree.place(self.inventory_file or self.view.project.directory / "inventory.yaml")
        if os.environ.get("BOLT_INVENTORY") or not os.path.isfile(os.path.realpath(path)):
            return self.inventory
        overrides = connection_overrides(self.operation.flags)
        try:
            controller = LocalController(tree.project, self.ask)
            return load_inventory(tree.project, path, overrides, controller)
        except OrchError as error:
            raise InputError(f"the inventory cannot be read at {self.ref}: {error}") from None

    def _side(self, tree: Tree, inventory: Inventory) -> Side:
        flags: Flags = self.operation.flags.copy()
        if (enc := flags.get("enc")) and os.path.isfile(enc):
            flags["enc"] = str(tree.place(Path(enc)))
        view = ProjectView(tree.project, flags, self.operation.warn, self.ask)
        manifest = None if self.manifest is None else tree.place(Path(self.manifest))
        return Side(view, inventory, manifest, self._pool, self._on_environment)

    def _on_environment(self, name: str | None, project: Project) -> None:
        own = in_environment(self.view.project, name, lambda _: None, None)
        self._trees.note_environment(project, own)

    def _problems_beside(
        self, diffs: list[HostDiff], comparer: Comparer, old: Side, new: Side
    ) -> dict[Target, list[dict[str, str]]]:
        """Those of selected hosts are added to their diffs, and those of others returned."""
        selected = {each.target.name: each for each in diffs}
        others: dict[str, HostDiff] = {}

        def note(name: str, kind: str, message: str) -> None:
            target = new.target(name) or old.target(name)
            if name in selected:
                selected[name].note(kind, message)
            elif target:
                others.setdefault(name, HostDiff(target)).note(kind, message)

        for name, messages in comparer.doubted_exports.items():
            for message in messages:
                note(name, "unknown-exports", message)
        members = new.inventory.tree.members
        if members.keys() <= selected.keys():
            for name in old.inventory.tree.members:
                if name not in members:
                    note(name, "removed-host", "it has left the inventory")
        else:
            for name in comparer.changed_exports:
                note(name, "changed-exports", "its exports change, and not all hosts are selected")
        return {each.target: each.problems for each in others.values()}
