"""What every plan has, whichever language it is written in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from orchestrator.errors import suggest
from orchestrator.language import types
from orchestrator.plans.errors import PlanError


@dataclass(frozen=True)
class PlanParameter:
    name: str
    # Late, so that a plan can be listed and shown before the modules of its types are installed.
    find_type: Callable[[], types.Type]
    type_text: str
    # The default as it is shown to people. A parameter without one is required.
    default_text: str | None = None
    description: str | None = None
    # What JSON shows of the default, where that is data and not code.
    default_data: Any = None

    @cached_property
    def type(self) -> types.Type:
        return self.find_type()

    @property
    def required(self) -> bool:
        return self.default_text is None


class Plan(ABC):
    name: str
    path: Path
    summary: str | None = None
    docstring: str | None
    private: bool
    parameters: list[PlanParameter]
    # For whoever asks to see the plan.
    warnings: Sequence[str] = ()

    @property
    def description(self) -> str | None:
        return self.summary or self.docstring

    @abstractmethod
    def call(self, arguments: dict[str, Any]) -> Any:
        """Fill in the defaults and run. The arguments that are given have been checked."""

    def check(self, arguments: Mapping[str, Any]) -> None:
        known = {parameter.name: parameter for parameter in self.parameters}
        problems = [
            f"has no parameter named '{name}'. {suggest(name, known) or ''}".rstrip(". ")
            for name in arguments
            if name not in known
        ]
        for name, parameter in known.items():
            value, wanted = arguments.get(name), parameter.type
            if value is None and not parameter.required:
                continue
            if name not in arguments:
                problems.append(f"expects a value for parameter '{name}'")
            elif not types.fits_parameter(wanted, value):
                problems.append(f"parameter '{name}' {types.mismatch(wanted, value)}")
        if problems:
            lines = (f"{self.name}: {problem}" for problem in problems)
            raise PlanError("\n".join(lines), "bolt/validation-error")
