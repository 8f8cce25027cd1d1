"""All that tells one host from another in a compilation, and a record of what was read of it.

These variables are kept out of top scope's own table, so that no code can read one unrecorded.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from orchestrator.language.compiler.missing_facts import WatchedFacts
from orchestrator.language.compiler.node_matching import NodeMatch, match_node
from orchestrator.language.compiler.top_scope import top_variables
from orchestrator.language.syntax.nodes import NodeDefinition

Keys = tuple[Any, ...]
_ABSENT = object()


class Reads(NamedTuple):
    """Hosts that give the same answers to these get the same catalog."""

    # Each is a variable's name, and then keys that lead into it.
    paths: tuple[Keys, ...]
    name: bool
    variable_names: bool
    node_definitions: tuple[NodeDefinition, ...]


class Host:
    def __init__(
        self, name: str, facts: dict[str, Any] | None, variables: Mapping[str, Any]
    ) -> None:
        """Without facts, as in a plan, there are no built-in variables either."""
        self._name = name
        # Facts and variables that were read and had no value.
        self.unset_names: dict[str, None] = {}
        built_in = {}
        if facts is not None:
            built_in = top_variables(name, WatchedFacts(facts, self.unset_names))
        self._built_in = built_in
        self.hidden = tuple(each for each in variables if each in built_in)
        self._variables = {**built_in, **variables, **built_in}
        self._paths: dict[Keys, None] = {}
        self._name_was_read = False
        self._variable_names_were_read = False
        self._node_definitions: tuple[NodeDefinition, ...] = ()
        self._captures: list[str | None] | None = None

    def variable(self, name: str, keys: Keys, default: Any) -> Any:
        """The whole value. The caller promises to use only what `keys` lead to in its hashes."""
        self._paths[name, *keys] = None
        return self._variables.get(name, default)

    def climbing_fact(self) -> str | None:
        """The name of a fact that has been read, and from which a path may have got a `..`."""
        for path in self._paths:
            if path[0] in self._built_in:
                depth, value = self._follow(path)
                if _may_climb(value):
                    return ".".join(path[:depth])
        return None

    def variable_names(self) -> list[str]:
        self._variable_names_were_read = True
        return list(self._variables)

    def match(self, definitions: Sequence[NodeDefinition]) -> NodeMatch | None:
        self._node_definitions = tuple(definitions)
        found = match_node(self._name, definitions)
        self._captures = found.captures if found else None
        return found

    def note_name(self) -> None:
        self._name_was_read = True

    def note_captures(self, captures: list[str | None] | None) -> None:
        """`$0`, `$1`... may be parts of the name, from a node definition's pattern."""
        if captures is not None and captures is self._captures:
            self.note_name()

    @property
    def reads(self) -> Reads:
        return Reads(
            tuple(self._paths),
            self._name_was_read,
            self._variable_names_were_read,
            self._node_definitions,
        )

    def answers(self, reads: Reads) -> Hashable:
        node = match_node(self._name, reads.node_definitions)
        return (
            tuple(self._at(path) for path in reads.paths),
            self._name if reads.name else None,
            tuple(self._variables) if reads.variable_names else None,
            (node.definition, node.title) if node else None,
            self.hidden,
        )

    def _follow(self, path: Keys) -> tuple[int, Any]:
        """How many of the keys lead through hashes, and to what."""
        value: Any = self._variables
        depth = 0
        while depth < len(path) and isinstance(value, dict) and type(path[depth]) is str:
            value = dict.get(value, path[depth], _ABSENT)  # Unseen by WatchedFacts.
            depth += 1
        return depth, value

    def _at(self, path: Keys) -> object:
        depth, value = self._follow(path)
        try:
            return depth, _exactly(value)
        except RecursionError:
            return object()


def _may_climb(value: Any) -> bool:
    if isinstance(value, str):
        # One dot is enough for "${hostname}.${domain}".
        return ".." in value or "." in value.split("/")
    if isinstance(value, dict):
        return any(map(_may_climb, [*value, *value.values()]))
    return isinstance(value, list) and any(map(_may_climb, value))


def _exactly(value: Any) -> object:
    """Unlike `==`, this tells 1 from 1.0 and true, 0.0 from -0.0, and hashes by their order."""
    if value is None or value is _ABSENT:
        return value
    if isinstance(value, str | int):
        return type(value), value
    if isinstance(value, float):
        return type(value), repr(value)
    if isinstance(value, list):
        return list, *map(_exactly, value)
    if isinstance(value, dict):
        return dict, *map(_exactly, value), *map(_exactly, value.values())
    return object()  # What is not plain data equals nothing.
