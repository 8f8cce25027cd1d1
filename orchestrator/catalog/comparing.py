"""What differs between two catalogs of one host, as JSON data that holds no secret."""

import functools
import runpy
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from orchestrator.catalog.outline import Content, Entry, Outline, Value
from orchestrator.secrecy import Secrets
from orchestrator.shipped import RUNNER

_LARGEST_DIFFED = 1 << 20


def compare(old: Outline, new: Outline, relocate: Callable[[str], str]) -> list[dict[str, Any]]:
    """`relocate` writes the paths of scratch checkouts as those of the working tree."""
    return list(_Comparison(old, new, relocate).resources())


class _Comparison:
    def __init__(self, old: Outline, new: Outline, relocate: Callable[[str], str]) -> None:
        self._relocate = relocate
        self._old, self._new = (
            {relocate(ref): entry for ref, entry in side.entries.items()} for side in (old, new)
        )
        # What is secret on one side may stand in clear on the other.
        self._secrets = Secrets()
        self._secrets.update(old.secrets)
        self._secrets.update(new.secrets)

    def resources(self) -> Iterator[dict[str, Any]]:
        for ref in {**self._new, **self._old}:
            old, new = self._old.get(ref), self._new.get(ref)
            entry = new or old
            assert entry is not None
            if old and new:
                if old.values == new.values or not (attributes := self._attributes(old, new)):
                    continue
            elif entry.is_container:
                continue
            else:
                attributes = self._attributes(old, new)
            # A title that is secret on one side only is shown as that side shows it.
            labels = [self._relocate(each.label) for each in (new, old) if each]
            label = next((each for each in labels if each != ref), ref)
            yield {
                "resource": self._secrets.label(label),
                "change": "changed" if old and new else "added" if new else "removed",
                "attributes": attributes,
            }

    def _attributes(self, old: Entry | None, new: Entry | None) -> list[dict[str, Any]]:
        before, after = (each.values if each else {} for each in (old, new))
        pairs = ((name, before.get(name), after.get(name)) for name in sorted({*before, *after}))
        return [
            {"name": self._secrets.content(name), **found}
            for name, one, other in pairs
            if (found := self._difference(one, other))
        ]

    def _difference(self, old: Value | None, new: Value | None) -> dict[str, Any] | None:
        before, after = (each and each.data for each in (old, new))
        if isinstance(before, Content) and isinstance(after, Content):
            if before.digest == after.digest:
                return None
        elif before == after:
            return None
        is_text = any(isinstance(it, Content) or _has_lines(it) for it in (before, after))
        shown = [self._secrets.data(_text(each), self._relocate) for each in (before, after)]
        if shown[0] == shown[1]:
            return None
        if any(each and each.is_hidden for each in (old, new)):
            return {"hidden": True}
        before, after = (self._secrets.data(each, self._secrets.content) for each in shown)
        if before == after:
            return {"hidden": True}
        if is_text and all(each is None or isinstance(each, str) for each in (before, after)):
            return {"diff": _diff(before or "", after or "") or "(empty)"}
        return {"before": before, "after": after}


def _has_lines(data: Any) -> bool:
    return isinstance(data, str) and "\n" in data.rstrip("\n")


def _text(data: Any) -> Any:
    if not isinstance(data, Content):
        return data
    source = data.source
    size = source.stat().st_size if isinstance(source, Path) else len(source)
    if size <= _LARGEST_DIFFED:
        raw = source.read_bytes() if isinstance(source, Path) else source
        if b"\0" not in raw:
            return raw.decode(errors="backslashreplace")
    what = "binary content" if size <= _LARGEST_DIFFED else "content too large to compare"
    return f"({what}: {size} bytes, {{sha256}}{data.digest[:12]})\n"


def _diff(old: str, new: str) -> str:
    """Without line numbers, so that hosts whose files differ elsewhere have the same diff."""
    return "\n@@\n".join("\n".join(lines) for _, lines in _hunks()(_lines(old), _lines(new)))


@functools.cache
def _hunks() -> Any:
    """The runner's own, so that `orch diff` and `orch run --diff` pair the same lines."""
    return runpy.run_path(str(RUNNER / "files" / "hunks.py"))["hunks"]


def _lines(text: str) -> list[str]:
    *whole, rest = text.replace("\r", "\\r").split("\n")
    return [*whole, f"{rest}\n\\ No newline at end of file"] if rest else whole
