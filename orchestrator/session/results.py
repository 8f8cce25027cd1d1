"""What a session's calls give back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from orchestrator.errors import InputError
from orchestrator.fleet.result import Failure, Result

_Result = TypeVar("_Result", bound=Result, covariant=True)


class Results(Sequence[_Result]):
    """One result for each target, in the targets' order. It can be passed on as `targets`."""

    def __init__(self, results: Iterable[_Result] = (), seconds: float = 0.0) -> None:
        self._results = tuple(results)
        self.seconds = seconds

    @property
    def ok(self) -> bool:
        return all(result.ok for result in self._results)

    @property
    def succeeded(self) -> "Results[_Result]":
        return Results((result for result in self._results if result.ok), self.seconds)

    @property
    def failed(self) -> "Results[_Result]":
        return Results((result for result in self._results if not result.ok), self.seconds)

    @overload
    def __getitem__(self, index: int | str) -> _Result: ...

    @overload
    def __getitem__(self, index: slice) -> "Results[_Result]": ...

    def __getitem__(self, index: int | str | slice) -> "_Result | Results[_Result]":
        """By position, or by a target's name."""
        if isinstance(index, slice):
            return Results(self._results[index], self.seconds)
        if isinstance(index, str):
            return {result.target.name: result for result in self._results}[index]
        return self._results[index]

    def __contains__(self, item: object) -> bool:
        """A result, or a target's name."""
        return any(item in (result, result.target.name) for result in self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        outcomes = ", ".join(f"{each.target.name}: {each.outcome}" for each in self._results)
        return f"Results({outcomes})"


@dataclass(frozen=True)
class PlanResult:
    name: str
    # What the JSON shows: the plan's value, or else its error's `kind`, `msg` and `details`.
    value: Any
    error: Failure | None = None
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return self.error is None


class PlanInputError(InputError):
    """A plan cannot be found, or its parameters are wrong. Nothing has been done."""

    def __init__(self, result: PlanResult) -> None:
        assert result.error is not None
        super().__init__(result.error.message, kind=result.error.kind)
        self.result = result
