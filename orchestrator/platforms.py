"""The kinds of system that resources and facts are written for."""

from collections.abc import Mapping
from typing import Any, Literal

Platform = Literal["posix", "windows"]


def platform_of(facts: Mapping[str, Any]) -> Platform:
    return "windows" if str(facts.get("kernel")).lower() == "windows" else "posix"
