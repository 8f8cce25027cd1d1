"""Where content comes from: the controller, the target's own disk or a web server."""

import os
import stat
from typing import Any, Dict, Iterator, List, Optional, Tuple

from ...errors import Failure, Unusable
from ...host import Host
from ...provider import Resource
from .found import Found, digest, find


class FileSource:
    """A file, directory or link to be copied."""

    kind = "file"
    size: Optional[int] = None
    target = ""
    # Owner, group and mode, for `source_permissions`.
    permissions: Optional[Tuple[int, int, int]] = None

    def chunks(self) -> Iterator[bytes]:
        yield b""

    def sha256(self) -> Optional[str]:
        """The content's hash, unless it would take a download to know."""
        return digest(self.chunks())

    def matches(self, found: Found) -> bool:
        return self.size in (None, found.size) and self.sha256() == digest(found.chunks())

    def entries(self) -> Dict[str, "FileSource"]:
        return {}


class Link(FileSource):
    kind = "link"

    def __init__(self, target: str) -> None:
        self.target = target


class Sent(FileSource):
    """What the controller has described in the step."""

    def __init__(self, node: Dict[str, Any], host: Host) -> None:
        self._node = node
        self._host = host
        self.kind = node["kind"]
        self.size = node.get("content", {}).get("size")
        self.target = node.get("target", "")
        self.permissions = node.get("permissions")

    def chunks(self) -> Iterator[bytes]:
        return self._host.contents.chunks(self._node["content"])

    def sha256(self) -> str:
        return str(self._node["content"]["sha256"])

    def entries(self) -> Dict[str, FileSource]:
        return {name: Sent(node, self._host) for name, node in self._node["entries"].items()}


class Local(FileSource):
    def __init__(self, found: Found, follow: bool) -> None:
        if found.status is None or found.kind not in ("file", "directory", "link"):
            raise Failure(f"the source {found.path} cannot be copied: it is {found.kind}")
        self._found = found
        self._follow = follow
        self.kind = found.kind
        # The files of these give a size that is not that of their content.
        self.size = None if found.path.startswith(("/proc/", "/sys/")) else found.size
        self.target = found.target() if found.kind == "link" else ""
        status = found.status
        self.permissions = (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode))

    def chunks(self) -> Iterator[bytes]:
        return self._found.chunks()

    def entries(self) -> Dict[str, FileSource]:
        children = {name: self._found.child(name, self._follow) for name in self._found.names()}
        return {
            name: Local(child, self._follow)
            for name, child in children.items()
            if child.kind in ("file", "directory", "link")
        }


class LinkedDirectory(FileSource):
    """A link with `recurse`: real directories, with a link for each file."""

    kind = "directory"

    def __init__(self, found: Found, path: str) -> None:
        self._found = found
        self._path = path

    def entries(self) -> Dict[str, FileSource]:
        entries: Dict[str, FileSource] = {}
        for name in self._found.names():
            child, path = self._found.child(name), os.path.join(self._path, name)
            entries[name] = (
                LinkedDirectory(child, path) if child.kind == "directory" else Link(path)
            )
        return entries


class Merged(FileSource):
    """Several directories as one. Where they share a name, the first wins."""

    kind = "directory"

    def __init__(self, directories: List[FileSource]) -> None:
        self._directories = directories
        self.permissions = directories[0].permissions

    def entries(self) -> Dict[str, FileSource]:
        by_name: Dict[str, List[FileSource]] = {}
        for directory in self._directories:
            for name, entry in directory.entries().items():
                by_name.setdefault(name, []).append(entry)
        return {name: _merge(candidates) for name, candidates in by_name.items()}


def _merge(candidates: List[FileSource]) -> FileSource:
    if len(candidates) == 1 or candidates[0].kind != "directory":
        return candidates[0]
    return Merged([one for one in candidates if one.kind == "directory"])


def choose(resource: Resource, host: Host) -> Optional[FileSource]:
    """What the resource is to be a copy of, if anything."""
    if "content" in resource.params:
        return Sent({"kind": "file", "content": resource["content"]}, host)
    if "target" in resource.params:
        target = resource["target"]
        if resource.get("recurse") and target.startswith("/"):
            linked = find(target)
            if linked.kind == "directory":
                return LinkedDirectory(linked, target)
        return Link(target)
    if "sources" not in resource.params:
        return None
    usable, missing = [], []
    for node in resource["sources"]:
        source, name = _open(node, resource, host)
        if source is None:
            missing.append("[redacted]" if "source" in resource.sensitive else name)
            continue
        usable.append(source)
        if resource.get("sourceselect") != "all" or usable[0].kind != "directory":
            break
    if not usable:
        raise Unusable("no source was found at " + " or ".join(missing))
    return _merge(usable)


def _open(node: Dict[str, Any], resource: Resource, host: Host) -> Tuple[Optional[FileSource], str]:
    """A source, or None if it is not there, and its name."""
    if node["kind"] == "url":
        from .download import Download

        download = Download(node["url"], resource, host)
        return download if download.exists() else None, download.name
    if node["kind"] == "local":
        follow = resource.get("links") == "follow"
        found = find(node["path"], follow)
        return None if found.status is None else Local(found, follow), node["path"]
    return Sent(node, host), ""
