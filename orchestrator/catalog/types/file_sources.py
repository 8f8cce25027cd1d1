"""A file's `source` as nodes of its step, with what modules hold read into the payload."""

import fnmatch
import re
import stat
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from orchestrator.catalog import checks
from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import CheckedResource

Node = dict[str, Any]


def check_sources(resource: CheckedResource) -> None:
    for source in resource.params.get("source", ()):
        if not source.startswith("puppet:") and _on_target(source) is None:
            raise resource.error(
                "source must be an absolute path, or a puppet:, file:, http: or https: URL",
                "source",
            )
        path = (_on_target(source) or {}).get("path", "")
        if resource.platform == "windows" and re.match(r"/(?![/\\])", path):
            raise resource.error("a source on Windows must have a drive or a share", "source")


def _on_target(source: str) -> Node | None:
    """The node for a source that the target reads itself."""
    if re.match("(?i)https?://", source):
        try:
            url = urlsplit(source)
            return {"kind": "url", "url": source} if url.hostname and url.port != 0 else None
        except ValueError:
            return None
    if match := re.fullmatch("(?is)file:(?://(?:localhost)?)?(/.*)", source):
        source = re.sub("^/(?=[A-Za-z]:)", "", unquote(match[1]))
    return {"kind": "local", "path": source} if checks.absolute_path.normalise(source) else None


def source_nodes(resource: CheckedResource, payload: Payload) -> list[Node]:
    params = resource.params
    nodes = []
    try:
        for source in params["source"]:
            if node := _on_target(source):
                nodes.append(node)
            elif path := payload.module_file(source):
                nodes.append(_module_node(resource, payload, path, params["path"], ()))
                if params["sourceselect"] == "first":
                    break
    except BadValueError as error:
        raise resource.error(f"source {error}", "source") from None
    except OSError as error:
        problem = f"cannot read the source {error.filename}: {error.strerror}"
        raise resource.error(problem, "source") from None
    if not nodes:
        names = "[redacted]" if "source" in resource.sensitive else " or ".join(params["source"])
        raise resource.error(
            f"no source was found at {names}",
            "source",
            hint="puppet:///modules/NAME/PATH is NAME/files/PATH on the module path.",
        )
    return nodes


def _module_node(
    resource: CheckedResource,
    payload: Payload,
    path: Path,
    destination: str,
    above: tuple[Path, ...],
) -> Node:
    params = resource.params
    payload.watch(path)
    status = path.stat(follow_symlinks=params["links"] == "follow")
    node: Node
    if stat.S_ISLNK(status.st_mode):
        node = {"kind": "link", "target": str(path.readlink())}
    elif stat.S_ISREG(status.st_mode):
        node = {"kind": "file", "content": payload.add(path, destination)}
    elif stat.S_ISDIR(status.st_mode):
        real = path.resolve()
        if real in above:
            raise BadValueError(f"has a loop of links at {path}")
        descends = params["recurse"] and params.get("recurselimit") != len(above)
        entries = {
            child.name: _module_node(
                resource, payload, child, f"{destination}/{child.name}", (*above, real)
            )
            for child in (sorted(path.iterdir()) if descends else ())
            if not _is_ignored(child.name, params.get("ignore", []))
        }
        node = {"kind": "directory", "entries": entries}
    else:
        raise BadValueError(f"holds {path}, which is not a file, a directory or a link")
    if params.get("source_permissions", "ignore") != "ignore":
        node["permissions"] = [status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)]
    return node


def _is_ignored(name: str, patterns: list[str]) -> bool:
    # As in a shell, a wildcard does not match a leading dot.
    usable = (pattern for pattern in patterns if name[0] != "." or pattern.startswith("."))
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in usable)
