"""Gaps: things that the code depends on and that orch lacks, so that the catalog may be wrong."""

from dataclasses import dataclass
from typing import NamedTuple

from orchestrator.errors import InputError, Position

_MOST_SHOWN = 20


class Gap(NamedTuple):
    cause: str
    way_forward: str
    position: Position | None = None


@dataclass(frozen=True)
class GapSettings:
    # False only for commands that change nothing, which go on with a warning.
    stop: bool = False
    # The types, in lower case, that the user says no other host exports; "*" stands for all.
    not_exported: frozenset[str] = frozenset()


class GapError(InputError):
    kind = "orch/missing-input"

    @classmethod
    def of(cls, gaps: list[Gap], then: InputError | None = None) -> "GapError":
        """All gaps in one error, so that the user can close them in one go."""
        first, *others = gaps
        lines = [first.way_forward]
        for gap in others[:_MOST_SHOWN]:
            lines += [f"{gap.position}: {gap.cause}" if gap.position else gap.cause]
            lines += [gap.way_forward]
        if len(others) > _MOST_SHOWN:
            lines.append(f"... and {len(others) - _MOST_SHOWN} more.")
        if then:
            lines.append(f"Compiling then failed: {then}")
        return cls(first.cause, first.position, hint="\n".join(lines))
