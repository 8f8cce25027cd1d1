"""One use of a plugin, and what plugins need from the layers above the inventory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from orchestrator.errors import InputError, Position, suggest
from orchestrator.project.settings import Project
from orchestrator.yamlfiles import describe

WRONG_KEYS = "bolt/validation-error"
_KINDS = {str: "text", int: "a whole number", bool: "true or false", dict: "a map", list: "a list"}


class FoundNode(NamedTuple):
    certname: str
    # The name that the store has for it, if the store has answered.
    target: str | None
    facts: dict[str, Any]
    # What reaches that target. None if the inventory describes it elsewhere, in a map.
    uri: str | None = None


class Controller(Protocol):
    def warn(self, text: str) -> None: ...

    def find_nodes(
        self, query: str | list[Any], instance: str | None, facts: Sequence[str]
    ) -> list[FoundNode]:
        """Those that a query finds, with the facts of these names. It may raise OrchError."""

    def ask(self, message: str) -> str | None:
        """A line from the user, without echo; None if there is nobody to ask."""

    def parameters_of(self, task: str) -> Collection[str] | None:
        """The names that a task declares; None if it takes any. It may raise OrchError."""

    def run_task(
        self, name: str, parameters: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Run a task here and give its result, or raise OrchError.

        `settings` are further, weaker parameters, of which it gets those that it declares.
        """


@dataclass(frozen=True)
class Call:
    plugin: str
    position: Position | None
    # The reference's own keys, and the plugin's entry under `plugins`.
    arguments: dict[str, Any] = field(repr=False)
    settings: dict[str, Any] = field(repr=False)
    project: Project
    controller: Controller | None

    def error(
        self, problem: str, hint: str | None = None, kind: str = "bolt/plugin-error"
    ) -> InputError:
        message = f"the plugin '{self.plugin}' {problem}"
        return InputError(message, self.position, hint=hint, kind=kind)

    def accept(self, *keys: str) -> None:
        for key in self.settings | self.arguments:
            if key not in keys:
                # Without a space after its colon, `default:secret` is all key.
                shown = str(key).partition(":")[0]
                hint = suggest(shown, keys) or f"Its keys: {', '.join(keys)}."
                raise self.error(f"has no key '{shown}'", hint, WRONG_KEYS)

    def optional(self, key: str, kind: type, default: Any = None) -> Any:
        value = (self.settings | self.arguments).get(key)
        if value is None:
            return default
        if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
            raise self.error(f"needs {_KINDS[kind]} as '{key}', not {describe(value)}")
        if isinstance(value, str) and "\0" in value:
            raise self.error(f"cannot take a null character in '{key}'")
        return value

    def required(self, key: str, kind: type) -> Any:
        if (value := self.optional(key, kind)) is None:
            raise self.error(f"needs the key '{key}'", kind=WRONG_KEYS)
        return value

    def need_controller(self) -> Controller:
        if self.controller is None:
            raise self.error("cannot be used by this command")
        return self.controller
