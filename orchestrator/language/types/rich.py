"""The types of times, versions, URIs and errors."""

from dataclasses import dataclass, field
from typing import Any

from orchestrator.language.types.bounds import (
    UNBOUNDED,
    Bounds,
    bad_parameter,
    check_count,
    read_bounds,
)
from orchestrator.language.types.scalars import PlainType
from orchestrator.language.values import (
    DEFAULT,
    Deferred,
    ObjectValue,
    PuppetError,
    Type,
    case_matches,
    flatten,
)
from orchestrator.language.values.kinds import LookupContextValue
from orchestrator.language.values.semver import SemVer, SemVerRange
from orchestrator.language.values.times import Duration, Timespan, Timestamp
from orchestrator.language.values.uri import URI


@dataclass(frozen=True)
class ErrorValue:
    """What the block of `get` receives."""

    msg: str
    kind: str | None = None
    details: dict[str, Any] | None = field(default=None, hash=False)
    issue_code: str | None = None

    def __str__(self) -> str:
        from orchestrator.language.formats.string_formats import format_value

        known = {key: value for key, value in vars(self).items() if value is not None}
        return f"Error({format_value(known)})"


class ErrorType(Type):
    """`Error[kind, issue_code]`, where each is a text, a regexp, a type or `default`."""

    name = "Error"

    def __init__(self, *patterns: Any) -> None:
        self._patterns = list(patterns)

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, ErrorValue) and all(
            pattern is DEFAULT or case_matches(text, pattern)
            for text, pattern in zip((value.kind, value.issue_code), self._patterns, strict=False)
        )

    def covers(self, other: Type) -> bool:
        return isinstance(other, ErrorType) and self._patterns in ([], other._patterns)

    def parameters(self) -> list[Any]:
        return self._patterns

    def given(self, arguments: list[Any]) -> Type:
        if len(arguments) > 2:
            raise PuppetError("Error[] takes a kind and an optional issue code")
        return ErrorType(*arguments)


DEFERRED = PlainType("Deferred", (Deferred,))
ERROR = ErrorType()
OBJECT = PlainType(
    "Object",
    (Deferred, ErrorValue, ObjectValue),
    "Deferred Error Target Result ResultSet ApplyResult",
)
LOOKUP_CONTEXT = PlainType("Puppet::LookupContext", (LookupContextValue,))
SEMVER_RANGE = PlainType("SemVerRange", (SemVerRange,))


class TimeType(Type):
    def __init__(self, kind: type[Duration], nanoseconds: Bounds = UNBOUNDED) -> None:
        self.kind = kind
        self.name = kind.__name__
        self.nanoseconds = nanoseconds

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, self.kind) and self.nanoseconds.holds(value.nanoseconds)

    def covers(self, other: Type) -> bool:
        return (
            isinstance(other, TimeType)
            and other.kind is self.kind
            and self.nanoseconds.covers(other.nanoseconds)
        )

    def parameters(self) -> list[Any]:
        limits = self.nanoseconds.parameters()
        return [each if each is DEFAULT else str(self.kind(each)) for each in limits]

    def given(self, arguments: list[Any]) -> Type:
        from orchestrator.language.types.conversions import convert

        limits = [
            each if each is DEFAULT else convert(self, [each]).nanoseconds for each in arguments
        ]
        return TimeType(self.kind, read_bounds(self.name, limits))


TIMESTAMP = TimeType(Timestamp)
TIMESPAN = TimeType(Timespan)


@dataclass(eq=False)
class SemVerType(Type):
    ranges: tuple[SemVerRange, ...] = ()
    name = "SemVer"

    def is_instance(self, value: Any) -> bool:
        if not isinstance(value, SemVer):
            return False
        return not self.ranges or any(each.includes(value) for each in self.ranges)

    def covers(self, other: Type) -> bool:
        if not isinstance(other, SemVerType):
            return False
        if not self.ranges or not other.ranges:
            return not self.ranges
        return all(any(mine.covers(theirs) for mine in self.ranges) for theirs in other.ranges)

    def parameters(self) -> list[Any]:
        return [str(each) for each in self.ranges]

    def given(self, arguments: list[Any]) -> Type:
        for argument in flatten(arguments):
            if not isinstance(argument, (str, SemVer, SemVerRange)):
                raise bad_parameter(self.name, "a version range", argument)
        return SemVerType(tuple(SemVerRange.parse(str(each)) for each in flatten(arguments)))


@dataclass(eq=False)
class URIType(Type):
    parts: dict[str, Any] = field(default_factory=dict)
    name = "URI"

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, URI) and bool(case_matches(value.parts(), self.parts))

    def covers(self, other: Type) -> bool:
        return isinstance(other, URIType) and bool(case_matches(other.parts, self.parts))

    def parameters(self) -> list[Any]:
        return [self.parts] if self.parts else []

    def given(self, arguments: list[Any]) -> Type:
        check_count(self.name, arguments, 1, 1)
        if isinstance(arguments[0], (str, URI)):
            return URIType(URI.parse(str(arguments[0])).parts())
        if not isinstance(arguments[0], dict):
            raise bad_parameter(self.name, "a URI or a Hash of its parts", arguments[0])
        return URIType(arguments[0])
