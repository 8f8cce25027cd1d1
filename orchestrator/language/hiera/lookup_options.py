"""The key `lookup_options`: checking it, and its `convert_to`."""

from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.values import PuppetError, Type


def checked_options(table: Any, module: str | None) -> Any:
    if table is None:
        return UNSET
    if not isinstance(table, dict):
        raise PuppetError("It must be a hash")
    for name, options in table.items():
        if not isinstance(name, str) or not isinstance(options, dict | None):
            raise PuppetError(f"The options for '{name}' must be a hash, under a key's name")
        if module and not name.removeprefix("^").startswith(f"{module}::"):
            raise PuppetError(f"'{name}' must start with the module's name, '{module}::'")
    return table


def convert(key: str, value: Any, convert_to: Any, site: CallSite) -> Any:
    target, *arguments = convert_to if isinstance(convert_to, list) and convert_to else [convert_to]
    try:
        if isinstance(target, str):
            target = site.find_type(target) or types.parse(target)
        if not isinstance(target, Type):
            raise PuppetError("it must name a type")
        return site.call("new", target, value, *arguments)
    except PuppetError as error:
        raise PuppetError(f"The convert_to option for '{key}' failed: {error}") from None
