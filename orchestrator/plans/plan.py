"""What every plan has, whichever language it is written in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.errors import suggest
from orchestrator.language import types
from orchestrator.plans.errors import PlanError


@dataclass(frozen=True)
class PlanParameter:
    name: str
    type: types.Type
    # The default as it is shown to people. A parameter without one is required.
    default_text: str | None = None
    description: str | None = None

    @property
    def type_text(self) -> str:
        """An alias goes by its name alone."""
        return self.type.name if isinstance(self.type, types.Alias) else str(self.type)

    @property
    def required(self) -> bool:
        return self.default_text is None


class Plan(ABC):
    name: str
    path: Path
    description: str | None
    private: bool
    parameters: list[PlanParameter]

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
            value = arguments.get(name)
            if value is None and not parameter.required:
                continue
            if name not in arguments:
                problems.append(f"expects a value for parameter '{name}'")
            elif not parameter.type.is_instance(value):
                problems.append(f"parameter '{name}' {types.mismatch(parameter.type, value)}")
        if problems:
            lines = (f"{self.name}: {problem}" for problem in problems)
            raise PlanError("\n".join(lines), "bolt/validation-error")
