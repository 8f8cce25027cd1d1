"""What is said once for a whole run, whichever hosts and environments it has."""

from orchestrator.catalog.tags import TagFilter
from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.folding import fold_names


class Remarks:
    def __init__(self, tags: TagFilter) -> None:
        self._said: set[str] = set()  # the compiler's warnings that have been shown
        self._without_resources: list[str] = []
        self._named = tags.wanted | tags.skipped
        self._unmatched: frozenset[str] | None = None

    def note_tags(self, in_catalog: frozenset[str]) -> None:
        self._unmatched = (self._named if self._unmatched is None else self._unmatched) - in_catalog

    def note_empty(self, name: str) -> None:
        self._without_resources.append(name)

    def is_new(self, warning: str) -> bool:
        """True only the first time."""
        is_new = warning not in self._said
        self._said.add(warning)
        return is_new

    def warn_once(self, visit: Visit, text: str) -> None:
        if self.is_new(text):
            visit.emit(OutputKind.WARNING, text)

    def warnings(self) -> list[str]:
        unmatched = sorted(self._unmatched or ())
        warnings = [f"the tag '{tag}' matches no resource on any target" for tag in unmatched]
        if names := ", ".join(fold_names(sorted(self._without_resources))):
            warnings.insert(
                0,
                f"the catalog has no resources for {names}. "
                "A class takes effect only where it is declared, as with 'include NAME'.",
            )
        return warnings
