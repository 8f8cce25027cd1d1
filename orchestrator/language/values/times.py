"""Points in time and lengths of time, to the nanosecond. `time_formats` reads and writes them."""

from dataclasses import dataclass
from typing import Any, Self

from orchestrator.language.values import Ordered, PuppetError, is_number

SECOND = 10**9


@dataclass(frozen=True)
class Duration(Ordered):
    nanoseconds: int

    @classmethod
    def from_seconds(cls, seconds: float) -> Self:
        return cls(int(seconds * SECOND))

    @property
    def seconds(self) -> float:
        return self.nanoseconds / SECOND

    def compare_to(self, other: Any) -> int | None:
        if is_number(other):
            other = self.from_seconds(other)
        return self.nanoseconds - other.nanoseconds if type(other) is type(self) else None


def _length(value: Any) -> int:
    if isinstance(value, Timespan):
        return value.nanoseconds
    if is_number(value):
        return int(value * SECOND)
    raise PuppetError("Arithmetic on a time needs a Timespan or a number of seconds")


class Timespan(Duration):
    def __add__(self, other: Any) -> Duration:
        if isinstance(other, Timestamp):
            return other + self
        return Timespan(self.nanoseconds + _length(other))

    def __sub__(self, other: Any) -> "Timespan":
        return Timespan(self.nanoseconds - _length(other))

    def __neg__(self) -> "Timespan":
        return Timespan(-self.nanoseconds)

    def __mul__(self, factor: Any) -> "Timespan":
        if not is_number(factor):
            raise PuppetError("A Timespan can only be multiplied by a number")
        return Timespan(int(self.nanoseconds * factor))

    def __truediv__(self, other: Any) -> "Timespan | float":
        if is_number(other):
            return Timespan(int(self.nanoseconds // other))
        return self.nanoseconds / _length(other)

    def __mod__(self, other: Any) -> "Timespan":
        return Timespan(self.nanoseconds % _length(other))

    def __str__(self) -> str:
        from orchestrator.language.formats.time_formats import format_timespan

        return format_timespan(self, "%D-%H:%M:%S.%-N")


class Timestamp(Duration):
    """Nanoseconds since 1970 began in UTC."""

    def __add__(self, other: Any) -> "Timestamp":
        return Timestamp(self.nanoseconds + _length(other))

    def __sub__(self, other: Any) -> Duration:
        if isinstance(other, Timestamp):
            return Timespan(self.nanoseconds - other.nanoseconds)
        return Timestamp(self.nanoseconds - _length(other))

    def __str__(self) -> str:
        from orchestrator.language.formats.time_formats import format_timestamp

        return format_timestamp(self, "%FT%T.%N %Z")
