"""What is said once for a whole run, whichever hosts and environments it has."""

from orchestrator.catalog.tags import TagFilter
from orchestrator.folding import fold_names


class Remarks:
    def __init__(self, tags: TagFilter) -> None:
        self.said: set[str] = set()  # the compiler's warnings that have been shown
        self.without_resources: list[str] = []
        self._named = tags.wanted | tags.skipped
        self._unmatched: frozenset[str] | None = None

    def note_tags(self, in_catalog: frozenset[str]) -> None:
        self._unmatched = (self._named if self._unmatched is None else self._unmatched) - in_catalog

    def warnings(self) -> list[str]:
        unmatched = sorted(self._unmatched or ())
        warnings = [f"the tag '{tag}' matches no resource on any target" for tag in unmatched]
        if names := ", ".join(fold_names(sorted(self.without_resources))):
            warnings.insert(
                0,
                f"the catalog has no resources for {names}. "
                "A class takes effect only where it is declared, as with 'include NAME'.",
            )
        return warnings
