"""The `file` type.

Its step has the resource's attributes under their own names, with these differences. Only `path`
is always there: another type can use the provider with just `path`, `ensure` and `content`.

    ensure    file, present, directory, link or absent; missing if only permissions are managed
    content   a content reference, {"sha256", "size"}
    sources   in the place of `source`: a list of nodes, of which the first that exists is used
    owner     a list of names or numbers as text, like `group`; any will do, the first is set
    mode      four octal digits, or symbolic clauses
    backup    true (the target's store), false, or a suffix for a copy beside the file as well
    bucket    the directory of a local filebucket, which gets a copy too
    recurse   true, false or "remote"
    ignore    a list of glob patterns for names
    managed   with `recurse`: relative paths that other `file` resources manage, to be passed over
    spared    with `purge`: paths that other resources manage or edit; `~user` may begin one,
              or on Windows `%SystemRoot%`

A node is one of these. The last three may have "permissions": [uid, gid, mode].

    {"kind": "local", "path"}       on the target
    {"kind": "url", "url"}          fetched by the target
    {"kind": "file", "content"}
    {"kind": "link", "target"}
    {"kind": "directory", "entries": {name: node}}
"""

import bisect
import difflib
import hashlib
import ntpath
import posixpath
import re
from collections.abc import Iterable
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import CheckedResource, ResourceType
from orchestrator.catalog.types import windows_files
from orchestrator.catalog.types.file_attributes import ATTRIBUTES, DIGESTS
from orchestrator.catalog.types.file_sources import check_sources, source_nodes
from orchestrator.catalog.types.filebucket import local_bucket
from orchestrator.platforms import Platform

_KINDS = ("file", "present", "directory", "link", "absent")
# As `ensure`, Puppet would take these for a link's target, which nobody means.
_OTHER_WORDS = (
    *("symlink", "dir", "folder", "true", "yes", "no", "installed", "latest", "purged"),
    *("running", "stopped", "enabled", "disabled", "exists", "removed", "deleted"),
)
_ROOTS = {"posix": "/", "windows": r"[A-Za-z]:[/\\]|[/\\]{2}"}


def normal_path(path: str, platform: Platform) -> str:
    """Without doubled or trailing slashes, `.` and `..`; on Windows with forward slashes."""
    if platform == "windows":
        return ntpath.normpath(path).replace("\\", "/")
    return posixpath.normpath(f"/{path.lstrip('/')}" if path.startswith("//") else path)


class File(ResourceType):
    """A file, a directory or a symbolic link, with its content and permissions.

    New content is staged beside the file with its final owner and mode, validated, and renamed
    into place. A file waits for its directory, owner, group and local source if the run has yet
    to make them. It runs after its nearest managed directory, link target, owner and group. If a
    mount is below what `force` or `purge` would remove, the resource fails before any change.

    On Windows, a path has a drive or a share, either slash and any letter case. A read-only file is
    replaced and stays read-only. Links are not made, and removing a link or a junction never
    touches what it leads to. `validate_cmd` runs in `cmd.exe`. `owner` and `group` are names or
    SIDs, and a `mode` is three digits: see [permissions on Windows](windows.md#permissions).

    ```puppet
    file { '/etc/app':
      ensure  => directory,
      recurse => true,
      purge   => true,
    }
    file { '/etc/app/start.sh':
      content      => "exec app --port 8080\\n",
      owner        => 'root',
      mode         => '0750',
      validate_cmd => '/bin/sh -n %',
    }
    ```
    """

    name = "file"
    platforms = ("posix", "windows")
    namevars = ("path",)
    attributes = ATTRIBUTES
    auditable = ("ensure", "type", "content", "target", "owner", "group", "mode", "mtime", "ctime")
    unsupported = {
        "ctime": "Remove it: it is read-only in Puppet too.",
        "mtime": "Remove it: it is read-only in Puppet too.",
        "type": "Use `ensure`.",
    }

    def canonical_name(self, name: str, platform: Platform) -> str:
        path = normal_path(name, platform)
        return path.lower().rstrip("/") if platform == "windows" else path

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        if not re.match(_ROOTS[resource.platform], params["path"]):
            raise resource.error("path must be an absolute path on this target's system", "path")
        params["path"] = normal_path(params["path"], resource.platform)
        if params.get("source") == []:
            del params["source"]
        _settle_ensure(resource)
        if params["recurse"] == "remote" and "source" not in params:
            raise resource.error("`recurse => remote` needs a source", "recurse")
        check_sources(resource)
        _check_checksum(resource)
        if resource.platform == "windows":
            _check_for_windows(resource)

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        params = resource.params
        folder = posixpath.dirname(params["path"])
        found = [index.nearest_file(folder)]
        if target := params.get("target"):
            is_absolute = checks.absolute_path.normalise(target)
            found.append(index.find("file", target if is_absolute else f"{folder}/{target}"))
        for attribute, type_name in (("owner", "user"), ("group", "group")):
            if attribute in params and index.of_type(type_name):
                names = (name for name in params[attribute] if not name.isdigit())
                found += [index.find(type_name, name) for name in names]
        return [other for other in found if other is not resource]

    def claimed_paths(self, resource: CheckedResource) -> Iterable[str]:
        return [resource.params["path"]]

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        step = resource.params | local_bucket(resource, index)
        content, sources = step.pop("content", None), step.pop("source", None)
        if step.get("ensure") == "absent":
            return step
        if content is not None and step["ensure"] != "directory":
            data = (
                content
                if isinstance(content, bytes)
                else content.encode("utf-8", "surrogateescape")
            )
            step["content"] = payload.add(data, step["path"])
        if sources:
            step["sources"] = source_nodes(resource, payload)
            for node in step["sources"] if resource.platform == "windows" else ():
                windows_files.check_node(resource, node)
        if step["recurse"]:
            step["managed"] = self._managed_below(resource, index)
        if step["recurse"] is True and step["purge"]:
            above = f"{step['path']}/"
            step["spared"] = [
                path
                for path in index.derived(all_claimed_paths)
                if not above.startswith(f"{path}/")
            ]
        return step

    def _managed_below(self, resource: CheckedResource, index: ResourceIndex) -> list[str]:
        prefix = self.canonical_name(resource.params["path"], resource.platform).rstrip("/")
        paths: list[str] = index.derived(_file_paths)
        # "0" is the character after "/".
        below = paths[
            bisect.bisect_right(paths, f"{prefix}/") : bisect.bisect_left(paths, f"{prefix}0")
        ]
        return [path[len(prefix) + 1 :] for path in below]


def _file_paths(index: ResourceIndex) -> list[str]:
    files = index.of_type("file")
    return sorted(one.type.canonical_name(one.params["path"], one.platform) for one in files)


def all_claimed_paths(index: ResourceIndex) -> list[str]:
    paths = {
        normal_path(path, resource.platform)
        for resource in index.resources
        for path in resource.type.claimed_paths(resource)
    }
    mounted = (one.params for one in index.of_type("mount"))
    paths |= {one["name"] for one in mounted if one.get("ensure") not in ("absent", "unmounted")}
    return sorted(paths)


def _settle_ensure(resource: CheckedResource) -> None:
    params = resource.params
    if params.get("target") == "notlink":
        del params["target"]
    if params.get("ensure") == "false":
        params["ensure"] = "absent"
    if params.get("ensure", "file") not in _KINDS:
        # As in Puppet, `target` wins over such a word: modules write `ensure => symlink`.
        if "target" not in params and _is_a_slip(params["ensure"]):
            raise resource.error(
                f"ensure must be {', '.join(_KINDS)} or the path that a link points to",
                "ensure",
                hint="For a link to this name, use `ensure => link` and `target`.",
            )
        params.setdefault("target", params["ensure"])
        params["ensure"] = "link"
    given = [name for name in ("content", "source", "target") if name in params]
    if len(given) > 1:
        raise resource.error(f"{given[0]} and {given[1]} cannot both be set", given[1])
    ensure = params.get("ensure")
    if given == ["content"]:
        params.setdefault("ensure", "file")
    if given == ["target"] and ensure != "absent":
        if ensure == "file" or (ensure == "directory" and not params["recurse"]):
            raise resource.error(f"target is for links, but ensure is {ensure}", "target")
        params["ensure"] = "link"
    elif ensure == "link" and given == ["source"]:
        del params["ensure"]  # As in Puppet, what the source is decides what is made.
    elif ensure == "link":
        raise resource.error("a link needs a target", "ensure")


def _is_a_slip(word: str) -> bool:
    """Whether an unknown `ensure` is more likely a mistake than the name that a link points to."""
    if re.search(r"[/\\.]", word):
        return False
    return word.lower() in _OTHER_WORDS or bool(difflib.get_close_matches(word.lower(), _KINDS))


def _check_for_windows(resource: CheckedResource) -> None:
    params = resource.params
    windows_files.check_path(resource)
    windows_files.check_permissions(resource)
    if params.get("ensure") == "link":
        raise resource.error("orch does not support 'ensure => link' on Windows targets", "ensure")
    if params["checksum"] == "sha224" and "checksum_value" in params:
        raise resource.error("orch does not support 'sha224' on Windows targets", "checksum")
    if params.get("provider") == "posix":
        raise resource.error("the provider 'posix' is not for Windows targets", "provider")


def _check_checksum(resource: CheckedResource) -> None:
    params = resource.params
    if params.get("ensure") == "absent" or not params.keys() & {"content", "source"}:
        params.pop("checksum_value", None)
    if "checksum_value" not in params:
        return
    algorithm, value = params["checksum"], params["checksum_value"].lower()
    if algorithm not in DIGESTS:
        problem = f"needs checksum to be one of {', '.join(DIGESTS)}"
    elif len(value) != 2 * hashlib.new(algorithm, usedforsecurity=False).digest_size:
        problem = f"does not have the length of a {algorithm} checksum"
    elif params["recurse"]:
        problem = "needs the content or source of a single file"
    else:
        params["checksum_value"] = value
        return
    raise resource.error(f"checksum_value {problem}", "checksum_value")


TYPES = [File()]
