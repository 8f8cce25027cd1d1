"""What evaluation can find amiss short of an error, and the settings that say what follows.

A gap is something that the code depends on and that orch lacks, so that the catalog may be wrong.
"""

import enum
from typing import NamedTuple

import msgspec

from orchestrator.errors import InputError, Position

_MOST_SHOWN = 20


class Code(enum.StrEnum):
    UNKNOWN_VARIABLE = "unknown-variable"
    HIDDEN_VARIABLE = "hidden-variable"
    DUPLICATE_KEY = "duplicate-key"
    NUMERIC_COERCION = "numeric-coercion"
    LATE_OVERRIDE = "late-override"
    DOUBTFUL_DATA = "doubtful-data"
    RUBY_WARNING = "ruby-warning"
    MISSING_FACT = "missing-fact"
    MISSING_EXPORTS = "missing-exports"
    MISSING_IDENTITY = "missing-identity"
    MISSING_SETTING = "missing-setting"
    MISSING_DATA = "missing-data"
    MISSING_ANSWER = "missing-answer"


GAPS = frozenset(code for code in Code if code.startswith("missing-"))
# Puppet 8 is strict by default.
ERRORS_IN_PUPPET_8 = frozenset(
    {Code.UNKNOWN_VARIABLE, Code.DUPLICATE_KEY, Code.NUMERIC_COERCION, Code.LATE_OVERRIDE}
)


class Severity(enum.Enum):
    WARNING = enum.auto()
    # Evaluation goes on and fails at its end, so that the user learns of all such at once.
    DEFERRED_ERROR = enum.auto()
    ERROR = enum.auto()


class Diagnostic(NamedTuple):
    code: Code
    cause: str
    way_forward: str | None = None
    position: Position | None = None

    @property
    def text(self) -> str:
        return f"{self.cause}. {self.way_forward}" if self.way_forward else self.cause


class EvaluationSettings(msgspec.Struct, frozen=True):
    """By default all is a warning, which suits a command that changes nothing."""

    errors: frozenset[Code] = frozenset()
    deferred_errors: frozenset[Code] = frozenset()
    # The types, in lower case, that the user says no other host exports; "*" stands for all.
    not_exported: frozenset[str] = frozenset()

    def severity(self, code: Code) -> Severity:
        if code in self.errors:
            return Severity.ERROR
        return Severity.DEFERRED_ERROR if code in self.deferred_errors else Severity.WARNING


class GapError(InputError):
    kind = "orch/missing-input"

    @classmethod
    def of(cls, gaps: list[Diagnostic], then: InputError | None = None) -> "GapError":
        """`then` is the error that evaluation ran into afterwards."""
        first, *others = gaps
        lines = [first.way_forward]
        for gap in others[:_MOST_SHOWN]:
            lines += [f"{gap.position}: {gap.cause}" if gap.position else gap.cause]
            lines += [gap.way_forward]
        if len(others) > _MOST_SHOWN:
            lines.append(f"... and {len(others) - _MOST_SHOWN} more.")
        if then:
            lines.append(f"Compiling then failed: {then}")
        return cls(first.cause, first.position, hint="\n".join(filter(None, lines)))
