"""Which node definition is a host's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from orchestrator.errors import Position
from orchestrator.language.values import Regexp


class NodeNames(NamedTuple):
    """What one node definition matches."""

    names: tuple[str, ...]
    patterns: tuple[str, ...]
    position: Position


class NodeMatch(NamedTuple):
    node: NodeNames
    title: str
    captures: list[str | None] | None


def match_node(host: str, definitions: Sequence[NodeNames]) -> NodeMatch | None:
    for name in (host.lower(), "default"):
        for definition in definitions:
            if name in definition.names:
                return NodeMatch(definition, name, None)
        for definition in definitions:
            for pattern in definition.patterns:
                if captures := Regexp(pattern).captures(name):
                    slug = re.sub(r"[^-\w:.]", "", pattern.lower()).lstrip(".")
                    return NodeMatch(definition, f"__node_regexp__{slug}", captures)
    return None
