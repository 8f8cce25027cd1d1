"""A catalog's graph as DOT or Mermaid. Containers are boxes; arrows point to what runs later."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Self

import msgspec

from orchestrator.catalog.checked import CheckedCatalog
from orchestrator.catalog.graph import is_container
from orchestrator.language.compiled import Resource


class Drawing(msgspec.Struct, frozen=True):
    dot: str = ""
    mermaid: str = ""

    @classmethod
    def of(cls, checked: CheckedCatalog) -> Self:
        return cls(_to_dot(checked), _to_mermaid(checked))


class _Layout:
    def __init__(self, checked: CheckedCatalog) -> None:
        resources = checked.catalog.resources
        self.relationships = checked.graph.relationships
        self.related = {end for each in self.relationships for end in (each.first, each.then)}
        self.ids = {resource: f"r{number}" for number, resource in enumerate(resources)}
        # Several may contain a class, and it is drawn in the last, which is the nearest.
        parents = {member: container for container, member in checked.catalog.edges}
        self.members: dict[Resource | None, list[Resource]] = defaultdict(list)
        for resource in resources:
            self.members[parents.get(resource)].append(resource)

    def shown(self, container: Resource | None) -> Iterator[Resource]:
        """Without the boxes that every catalog has, unless an arrow needs them."""
        for member in self.members[container]:
            implicit = member.ref.lower() in ("stage[main]", "class[main]", "class[settings]")
            if implicit and member not in self.related:
                yield from self.shown(member)
            else:
                yield member


def _to_dot(checked: CheckedCatalog) -> str:
    layout = _Layout(checked)

    def label(resource: Resource) -> str:
        text = re.sub(r'["\\]', r"\\\g<0>", checked.catalog.secrets.label(resource.ref))
        return '"' + text.replace("&", "&amp;").replace("\n", r"\n") + '"'

    def draw(container: Resource | None, indent: str) -> Iterator[str]:
        for member in layout.shown(container):
            if is_container(member):
                yield f"{indent}subgraph cluster_{layout.ids[member]} {{"
                yield f"{indent}  {layout.ids[member]} [label={label(member)}, shape=tab];"
                yield from draw(member, indent + "  ")
                yield f"{indent}}}"
            else:
                yield f"{indent}{layout.ids[member]} [label={label(member)}];"

    lines = ["digraph catalog {", "  rankdir=LR;", "  node [shape=box];", *draw(None, "  ")]
    for each in layout.relationships:
        style = " [style=dashed]" if each.automatic else ' [label="refresh"]' * each.refreshes
        lines.append(f"  {layout.ids[each.first]} -> {layout.ids[each.then]}{style};")
    return "\n".join([*lines, "}"])


def _to_mermaid(checked: CheckedCatalog) -> str:
    layout = _Layout(checked)

    def node(resource: Resource) -> str:
        text = re.sub(
            r'["#&<>`\n]',
            lambda match: f"#{ord(match[0])};",
            checked.catalog.secrets.label(resource.ref),
        )
        return f'{layout.ids[resource]}["{text}"]'

    def draw(container: Resource | None, indent: str) -> Iterator[str]:
        for member in layout.shown(container):
            if is_container(member):
                yield f"{indent}subgraph {node(member)}"
                yield from draw(member, indent + "  ")
                yield f"{indent}end"
            else:
                yield indent + node(member)

    lines = ["flowchart LR", *draw(None, "  ")]
    for each in layout.relationships:
        arrow = "-.->" if each.automatic else "-->|refresh|" if each.refreshes else "-->"
        lines.append(f"  {layout.ids[each.first]} {arrow} {layout.ids[each.then]}")
    return "\n".join(lines)
