"""The reference of resource types, written from their specs: `python -m` this to print it."""

import inspect
import json
import sys
from collections import defaultdict
from collections.abc import Iterator

from orchestrator.catalog.registry import builtin_types
from orchestrator.catalog.spec import Attribute, ResourceType

_PLATFORMS = {"posix": "Linux", "windows": "Windows"}
_INTRODUCTION = """\
# Resource types

<!-- Generated from orchestrator/catalog/types by `make docs`. -->

Names and defaults are Puppet's. Any other type or attribute is refused before a change is made; \
[a module can add a type](extending.md). `stage` orders classes, as in Puppet.

The tests use real dnf 4 and 5, rpm, apt, dpkg, zypper, pip, gem, systemd, cron, git and shadow \
tools, all as Debian builds them. yum 3 and SELinux run only against stand-ins, and the code for \
`chkconfig` has not run at all. [Windows](windows.md#what-has-been-tested) has its own list.
"""


def reference() -> str:
    # Types that share an implementation share an entry.
    families: dict[str, list[ResourceType]] = defaultdict(list)
    for _, kind in sorted(builtin_types().items()):
        for each in (kind, *kind.variants):
            families[inspect.cleandoc(each.__doc__ or "")].append(each)
    links = ", ".join(f"[{_heading(kinds)}](#{_anchor(kinds)})" for kinds in families.values())
    entries = ("\n".join(_entry(doc, kinds)) for doc, kinds in families.items())
    return "\n".join([_INTRODUCTION, links + "\n", *entries])


def _heading(kinds: list[ResourceType]) -> str:
    first = kinds[0]
    return first.heading or (
        first.name if len(kinds) == 1 else first.name.partition("_")[0] + " types"
    )


def _anchor(kinds: list[ResourceType]) -> str:
    return _heading(kinds).replace(" ", "-").lower()


def _entry(doc: str, kinds: list[ResourceType]) -> Iterator[str]:
    first = kinds[0]
    yield f"## {_heading(kinds)}\n"
    yield f"On {' and '.join(_PLATFORMS[platform] for platform in first.platforms)}. {doc}\n"
    shared = [name for name in first.attributes if all(name in kind.attributes for kind in kinds)]
    yield "| Attribute | Values | Meaning |\n|---|---|---|"
    yield from (_row(first, name, first.attributes[name]) for name in shared)
    if len(kinds) > 1:
        yield "\n| Type | Title sets | Further attributes |\n|---|---|---|"
        for kind in kinds:
            own = ", ".join(f"`{name}`" for name in kind.attributes if name not in shared)
            yield f"| `{kind.name}` | `{kind.namevars[0]}` | {own} |"
    if first.auditable:
        names = ", ".join(f"`{name}`" for name in first.auditable)
        yield f"\n[`audit`](run.md#auditing) can name {names}."
    reasons = defaultdict(list)
    for name, reason in first.unsupported.items():
        reasons[reason].append(f"`{name}`")
    if reasons:
        yield "\nRefused:\n"
        yield from (f"- {', '.join(refused)}: {reason}" for reason, refused in reasons.items())
    yield ""


def _row(kind: ResourceType, name: str, attribute: Attribute) -> str:
    notes = [attribute.doc]
    if name == kind.namevars[0]:
        notes.append("The title by default.")
    elif attribute.required:
        notes.append("Required.")
    elif attribute.default not in (None, [], ""):
        default = attribute.default
        notes.append(f"Default: `{default if isinstance(default, str) else json.dumps(default)}`.")
    if set(kind.platforms) - set(attribute.platforms):
        notes.append(f"{_PLATFORMS[attribute.platforms[0]]} only.")
    values = attribute.check.accepts
    if attribute.on_windows and attribute.on_windows.accepts != values:
        values += f". On Windows: {attribute.on_windows.accepts}"
    cells = (f"`{name}`", values, " ".join(notes))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    sys.stdout.write(reference())
