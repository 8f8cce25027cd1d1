"""A `file` whose content may have parts that only the target can read.

orchestrator/catalog/types/concat_file.py describes the step.
"""

import os
from typing import Any, Dict, Iterable, Iterator, List

from ..errors import Failure
from ..provider import Change, Resource
from .file import File, sources
from .file.entry import Entries
from .file.found import find


class Joined(sources.FileSource):
    def __init__(self, pieces: List[bytes]) -> None:
        self._pieces = pieces
        self.size = sum(map(len, pieces))

    def chunks(self) -> Iterator[bytes]:
        return iter(self._pieces)


class ConcatFile(File):
    def changes(self) -> Iterable[Change]:
        if "parts" not in self.resource.params:
            return super().changes()
        found = find(self.resource["path"], False)
        source = None
        if self.resource["absent_if_empty"] or not self._keeps_its_content(found):
            source = Joined([self._read(part) for part in self.resource["parts"]])
            if self.resource["absent_if_empty"] and not source.size:
                return Entries(self.resource, self.host).changes(found, "absent", None)
        if not found.has_folder:
            self._await_folder(os.path.dirname(found.path))
        return Entries(self.resource, self.host).changes(found, "file", source)

    def _read(self, part: Dict[str, Any]) -> bytes:
        params = {"path": self.resource["path"], "links": "follow", "checksum": "sha256", **part}
        step = {"type": "file", "title": self.resource.title, "params": params}
        fragment = Resource(
            {**step, "sensitive": self.resource.sensitive, "noop": self.resource.noop}
        )
        fragment.logs = self.resource.logs
        if "deferred" in part:
            from ..deferred import resolve

            params["content"] = {}
            resolve(fragment, {"content": part["deferred"]}, self.host)
        source = sources.choose(fragment, self.host)
        if source is None or source.kind != "file":
            raise Failure(f"the source of {part['fragment']} is not a file")
        data = b"".join(source.chunks())
        newline: bytes = part.get("newline", "").encode()
        return data + newline if newline and not data.endswith(b"\n") else data


provider = ConcatFile
