"""The `concat_file` type.

Its step is that of a `file`, with the assembled `content`. If a fragment's source is on the target,
`parts` takes the place of `content`: a list of these, to be joined in order.

    {"content"}                          as in a file's step
    {"sources", "fragment", "newline"}   `newline` is added if the content ends without one
    {"deferred", "fragment", "newline"}  a call that gives the content

With `parts`, `absent_if_empty` says that there is to be no file if they join to nothing.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from orchestrator.catalog import checks
from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import windows_files
from orchestrator.catalog.types.concat_formats import merged
from orchestrator.catalog.types.concat_fragment import fragments_by_file
from orchestrator.catalog.types.edited_files import settle_path
from orchestrator.catalog.types.file import File
from orchestrator.catalog.types.file_attributes import ATTRIBUTES
from orchestrator.catalog.types.file_sources import Node, source_nodes
from orchestrator.catalog.types.filebucket import local_bucket
from orchestrator.platforms import Platform

_FILE = File()
_AS_IN_FILE = (
    *("path", "owner", "group", "mode", "replace", "backup", "validate_cmd", "show_diff"),
    *("seluser", "selrole", "seltype", "selrange", "selinux_ignore_defaults"),
)
_USERS_OF_FILES = ("file", "exec", "package", "file_line", "ini_setting", "ini_subsetting")


class ConcatFile(ResourceType):
    """A file made of `concat_fragment` resources. The concat module's `concat` declares one.

    It is always written with all of its fragments, whichever of them tags select. It is written
    and automatically ordered as a `file` is, but `File[...]` does not name it: use
    `Concat_file[...]` or `Concat[...]`.

    ```puppet
    concat_file { '/etc/motd':
      mode           => '0644',
      ensure_newline => true,
    }
    concat_fragment { 'greeting': target => '/etc/motd', order => 1, content => 'Welcome' }
    concat_fragment { 'rules': target => '/etc/motd', order => 2, content => 'Be careful' }
    ```
    """

    name = "concat_file"
    platforms = ("posix", "windows")
    namevars = ("path",)
    attributes = {
        **{name: ATTRIBUTES[name] for name in _AS_IN_FILE},
        "ensure": Attribute(
            "Whether the file is there.", checks.one_of("present", "absent"), "present"
        ),
        "order": Attribute(
            "How fragments are sorted, by `order` and then by name. `numeric` compares whole "
            "numbers by value, and puts them before other text.",
            checks.one_of("alpha", "numeric"),
            "numeric",
        ),
        "ensure_newline": Attribute(
            "Ends each fragment with a newline if it has none.", checks.boolean, False
        ),
        "format": Attribute(
            "Other than with `plain`, fragments are data: merged, or listed in an array. Their "
            "sources must then be in modules.",
            checks.one_of(
                "plain", "yaml", "json", "json-array", "json-pretty", "json-array-pretty"
            ),
            "plain",
        ),
        "force": Attribute(
            "Where merged fragments disagree on a key, the first wins. Otherwise that is an error.",
            checks.boolean,
            False,
        ),
        "create_empty_file": Attribute(
            "If false, the file is absent while its fragments add up to nothing.",
            checks.boolean,
            True,
        ),
    }

    def canonical_name(self, name: str, platform: Platform) -> str:
        return _FILE.canonical_name(name, platform)

    def validate(self, resource: CheckedResource) -> None:
        settle_path(resource)
        if resource.platform == "windows":
            windows_files.check_permissions(resource)

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        same = index.find("file", resource.params["path"])
        if same is not None and _disagree(same, resource):
            raise resource.error(
                f"{same.source.ref} ({same.source.position}) says otherwise what is at this path",
                hint="Declare it once.",
            )
        return [same, *_FILE.runs_after(resource, index)]

    def runs_before(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        return list(index.derived(_dependents)[resource.source])

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        params, path = resource.params, resource.params["path"]
        step = {name: params[name] for name in _AS_IN_FILE if name in params}
        step |= local_bucket(resource, index)
        if params["ensure"] == "absent":
            return step | {"ensure": "absent"}
        step["ensure"] = "file"
        fragments = sorted(
            index.derived(fragments_by_file)[resource], key=lambda one: _rank(one, params["order"])
        )
        for fragment in fragments:
            resource.sensitive |= fragment.sensitive
        pieces = [(fragment, _piece(fragment, resource, payload)) for fragment in fragments]
        known = [(fragment, piece) for fragment, piece in pieces if isinstance(piece, bytes)]
        if len(known) < len(pieces):
            parts = _parts([piece for _, piece in pieces], path, payload)
            return step | {"parts": parts, "absent_if_empty": not params["create_empty_file"]}
        plain = params["format"] == "plain"
        content = b"".join(piece for _, piece in known) if plain else merged(resource, known)
        if not (content or params["create_empty_file"]):
            return step | {"ensure": "absent"}
        return step | {"content": payload.add(content, path)}


def _disagree(file: CheckedResource, concat: CheckedResource) -> bool:
    if concat.params["ensure"] == "absent":
        return bool(file.params.get("ensure", "absent") != "absent")
    has_content = not file.params.keys().isdisjoint({"content", "source"})
    is_file = file.params.get("ensure", "file") in ("file", "present")
    return not is_file or (has_content and bool(file.params["replace"]))


def _dependents(index: ResourceIndex) -> dict[object, list[CheckedResource]]:
    """For each concat_file, what would run after it automatically if it were a `file`."""
    as_files = ResourceIndex([replace(one, type=_FILE) for one in index.of_type("concat_file")])
    dependents: dict[object, list[CheckedResource]] = defaultdict(list)
    for name in _USERS_OF_FILES:
        for other in index.of_type(name):
            for file in filter(None, other.type.runs_after(other, as_files)):
                dependents[file.source].append(other)
    return dependents


def _rank(fragment: CheckedResource, order: str) -> list[tuple[int, int, str]]:
    # The module joins the two and splits them again, which shows where an order has underscores.
    joined = f"{fragment.params['order']}___{fragment.params['name']}"
    words = joined.split("___" if order == "numeric" else "__", 1)
    return [
        (0, int(word), "") if order == "numeric" and word.isdecimal() else (1, 0, word)
        for word in words
    ]


def _piece(
    fragment: CheckedResource, file: CheckedResource, payload: Payload
) -> bytes | dict[str, Any]:
    """A fragment's bytes, or the part of the step that tells the target where to find them."""
    newline = "\r\n" if file.platform == "windows" else "\n"
    newline = newline if file.params["ensure_newline"] else ""
    if call := fragment.deferred.get("content"):
        if file.params["format"] != "plain":
            problem = f"Deferred content cannot be merged as {file.params['format']}"
            raise fragment.error(problem, "content")
        return {"deferred": call, "fragment": fragment.source.ref, "newline": newline}
    content = fragment.params.get("content")
    if content is None:
        content = _module_content(fragment, payload)
    if content is None:
        if file.params["format"] != "plain":
            raise fragment.error(
                f"a source on the target cannot be merged as {file.params['format']}",
                "source",
                hint="Use content, or a puppet:///modules source.",
            )
        sources = _nodes(fragment, file, payload)
        return {"sources": sources, "fragment": fragment.source.ref, "newline": newline}
    data = content if isinstance(content, bytes) else content.encode("utf-8", "surrogateescape")
    return data if data.endswith(b"\n") else data + newline.encode()


def _module_content(fragment: CheckedResource, payload: Payload) -> bytes | None:
    """The content of the first source that exists; None if only the target can tell which it is."""
    sources = fragment.params["source"]
    try:
        for source in sources:
            if not source.startswith("puppet:"):
                return None
            if path := payload.module_file(source):
                return path.read_bytes()
    except BadValueError as bad:
        raise fragment.error(f"source {bad}", "source") from None
    except OSError as error:
        problem = f"cannot read the source {error.filename}: {error.strerror}"
        raise fragment.error(problem, "source") from None
    names = "[redacted]" if "source" in fragment.sensitive else " or ".join(sources)
    raise fragment.error(f"no source was found at {names}", "source")


def _nodes(fragment: CheckedResource, file: CheckedResource, payload: Payload) -> list[Node]:
    params = {name: one.default for name, one in ATTRIBUTES.items() if one.default is not None}
    params |= {"path": file.params["path"], "source": fragment.params["source"], "links": "follow"}
    return source_nodes(replace(fragment, params=params), payload)


def _parts(pieces: list[Any], path: str, payload: Payload) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    for is_known, run in itertools.groupby(pieces, lambda piece: isinstance(piece, bytes)):
        alike = list(run)
        parts += [{"content": payload.add(b"".join(alike), path)}] if is_known else alike
    return parts


TYPES = [ConcatFile()]
