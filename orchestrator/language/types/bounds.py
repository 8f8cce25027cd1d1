"""Ranges of numbers and sizes, and the checks on what is written between a type's brackets."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from orchestrator.language.values import DEFAULT, PuppetError, Type, is_integer


class Bounds(NamedTuple):
    low: float = -math.inf
    high: float = math.inf

    def holds(self, number: float) -> bool:
        return self.low <= number <= self.high

    def covers(self, other: "Bounds") -> bool:
        return self.low <= other.low and other.high <= self.high

    def joined(self, other: "Bounds") -> "Bounds":
        return Bounds(min(self.low, other.low), max(self.high, other.high))

    def parameters(self) -> list[Any]:
        if self.high == math.inf:
            return [] if self.low == -math.inf else [self.low]
        return [DEFAULT if self.low == -math.inf else self.low, self.high]


UNBOUNDED = Bounds()


def bad_parameter(owner: str, wanted: str, got: Any) -> PuppetError:
    from orchestrator.language.types.inference import label

    return PuppetError(f"{owner}[] expects {wanted}, got {label(got)}")


def check_count(owner: str, arguments: list[Any], least: int, most: int) -> None:
    if not least <= len(arguments) <= most:
        wanted = str(most) if least == most else f"{least} to {most}"
        raise PuppetError(f"{owner}[] accepts {wanted} argument(s), got {len(arguments)}")


def type_parameter(owner: str, argument: Any) -> Type:
    if not isinstance(argument, Type):
        raise bad_parameter(owner, "a Type", argument)
    return argument


def read_bounds(
    owner: str,
    arguments: list[Any],
    valid: Callable[[Any], bool] = is_integer,
    wanted: str = "an Integer",
) -> Bounds:
    check_count(owner, arguments, 0, 2)
    limits = list(UNBOUNDED)
    for index, argument in enumerate(arguments):
        if argument is not DEFAULT:
            if not valid(argument):
                raise bad_parameter(owner, f"{wanted} or default", argument)
            limits[index] = argument
    if limits[0] > limits[1]:
        raise PuppetError(f"{owner}[]: 'from' must be less or equal to 'to'. Got {tuple(limits)}")
    return Bounds(*limits)


def read_size(owner: str, arguments: list[Any]) -> Bounds | None:
    """A size: least and most, or an Integer type. None if there are no arguments."""
    if not arguments:
        return None
    if len(arguments) == 1 and isinstance(arguments[0], Type) and arguments[0].name == "Integer":
        arguments = arguments[0].parameters()
    low, high = read_bounds(owner, arguments)
    return Bounds(max(low, 0), high)


ANY_SIZE = Bounds(0, math.inf)
