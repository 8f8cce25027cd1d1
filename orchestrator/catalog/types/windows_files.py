"""What a path or a file cannot be on Windows, refused before anything is changed."""

import re
from typing import Any

from orchestrator.catalog.spec import CheckedResource

_ROOT = re.compile(r"[A-Za-z]:/|//(?![.?]/)[^/]+/[^/]+/?")
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\..*)?")


def _name_problem(name: str) -> str | None:
    if re.search(r'[<>:"|?*\\\x00-\x1f\ud800-\udfff]', name):
        return 'holds a control character or one of <>:"|?*\\'
    if name.endswith((".", " ")):
        return "ends in a dot or a space"
    return "is that of a device" if _DEVICE.fullmatch(name) else None


def check_path(resource: CheckedResource, attribute: str = "path") -> None:
    """Windows would take some names for another file, a stream or a device, without a word."""
    path = resource.params[attribute]
    root = _ROOT.match(path)
    if root is None:
        problem = f"{attribute} must begin with a drive, or with a server and a share"
        raise resource.error(problem, attribute)
    for name in path[root.end() :].split("/"):
        if flaw := _name_problem(name):
            raise resource.error(
                f"on Windows, {attribute} cannot have a name that {flaw}", attribute
            )


def check_permissions(resource: CheckedResource) -> None:
    params = resource.params
    if not re.fullmatch("0[0-7]{3}", params.get("mode", "0000")):
        raise resource.error(
            "orch does not support a symbolic 'mode', setuid, setgid or sticky on Windows targets",
            "mode",
            hint="Use three digits, such as '0640'.",
        )
    for attribute in ("owner", "group"):
        if any(name.isdigit() for name in params.get(attribute, ())):
            raise resource.error(
                f"orch does not support a number as '{attribute}' on Windows targets",
                attribute,
                hint="Use a name, or a SID such as S-1-5-32-544.",
            )


def check_node(resource: CheckedResource, node: dict[str, Any]) -> None:
    """Whether Windows can hold a copy of what a module has."""
    if node["kind"] == "link":
        raise resource.error(
            "the source has a symlink, and orch does not make links on Windows targets",
            "source",
            hint="With `links => follow`, what it points to is copied.",
        )
    seen: dict[str, str] = {}
    for name, entry in node.get("entries", {}).items():
        other = seen.setdefault(name.lower(), name)
        flaw = _name_problem(name) if other == name else f"differs from '{other}' only in case"
        if flaw:
            raise resource.error(f"the source has '{name}', a name that {flaw}", "source")
        check_node(resource, entry)
