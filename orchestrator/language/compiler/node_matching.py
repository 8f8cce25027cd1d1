"""Which node definition is a host's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from orchestrator.language.syntax.nodes import NodeDefinition
from orchestrator.language.values import Regexp


class NodeMatch(NamedTuple):
    definition: NodeDefinition
    title: str
    captures: list[str | None] | None


def match_node(host: str, definitions: Sequence[NodeDefinition]) -> NodeMatch | None:
    for name in (host.lower(), "default"):
        for definition in definitions:
            if name in definition.names:
                return NodeMatch(definition, name, None)
        for definition in definitions:
            for regex in definition.patterns:
                if captures := Regexp(regex.source).captures(name):
                    slug = re.sub(r"[^-\w:.]", "", regex.source.lower()).lstrip(".")
                    return NodeMatch(definition, f"__node_regexp__{slug}", captures)
    return None
