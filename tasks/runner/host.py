"""Everything that a provider may use of the host and of the run."""

from typing import Any, Callable, Dict, List, Tuple, TypeVar

from .commands import Commands
from .contents import Contents
from .files.store import FileStore
from .provider import Change, Resource
from .unfinished import UnfinishedWork
from .way_in import WayIn

Value = TypeVar("Value")


class Host:
    def __init__(
        self,
        facts: Dict[str, Any],
        files: FileStore,
        contents: Contents,
        unfinished: UnfinishedWork,
        way_in: WayIn,
    ) -> None:
        self.facts = facts  # as they were before the run
        self.files = files
        self.contents = contents
        self.unfinished = unfinished
        self.way_in = way_in
        self.commands = Commands()
        # Changes that were only previewed so far. What depends on one cannot be known yet.
        self.previewed: List[Tuple[Resource, Change]] = []
        # Changes that were made, or at least begun, so far.
        self.made: List[Tuple[Resource, Change]] = []
        # The resources that have not had their outcome yet, by their place among the steps.
        self.steps_to_come: Dict[int, Dict[str, Any]] = {}
        # A provider's own notes for the length of the run. Never the state of the host.
        self.notes: Dict[str, Any] = {}
        # Called, last first, when the run ends in whatever way.
        self.cleanups: List[Callable[[], object]] = []
        self._reads: Dict[str, Any] = {}

    def cached(self, key: str, read: Callable[[], Value]) -> Value:
        """A bulk read, shared by resources until anything may have changed the host."""
        if key not in self._reads:
            self._reads[key] = read()
        value: Value = self._reads[key]
        return value

    def forget(self) -> None:
        """Drop all bulk reads. The engine calls it after every change."""
        self._reads.clear()
