"""Files, directories and links. orchestrator/catalog/types/file.py describes the step."""

import os
from typing import Any, Dict, Iterable, Sequence

from ...errors import Unusable
from ...provider import Change, Provider
from . import sources
from .audited import values_below
from .entry import Entries
from .found import Found, digest, find
from .tree import Tree


class File(Provider):
    def changes(self) -> Iterable[Change]:
        resource = self.resource
        ensure = resource.get("ensure")
        follow = resource.get("links") == "follow" and ensure not in ("link", "absent")
        found = find(resource["path"], follow)
        needs_source = ensure != "absent" and not self._keeps_its_content(found)
        source = sources.choose(resource, self.host) if needs_source else None
        # As in Puppet, what a source is decides what is made, whatever `ensure` says.
        if source is not None and not (ensure == "present" and "content" in resource.params):
            ensure = source.kind
        if not found.has_folder and ensure not in (None, "absent"):
            self._await_folder(os.path.dirname(found.path))
        if resource.noop and ensure in ("directory", "link"):
            self.host.notes.setdefault("previewed folders", set()).add(resource["path"])
        entries = Entries(resource, self.host)
        if resource.get("recurse") and ensure != "absent":
            return Tree(resource, self.host, entries).changes(found, ensure, source)
        return entries.changes(found, ensure, source)

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        found = find(self.resource["path"], self.resource.get("links") == "follow")
        return values_below(self.resource, found, attributes)

    def _keeps_its_content(self, found: Found) -> bool:
        """Whether that is known without the source, which may be far away or gone."""
        if found.kind != "file":
            return False
        if not self.resource.get("replace", True):
            return True
        wanted = self.resource.get("checksum_value")
        return wanted is not None and digest(found.chunks(), self.resource["checksum"]) == wanted

    def _await_folder(self, folder: str) -> None:
        missing = f"the directory {folder} does not exist"
        if not (self.resource.noop and self.host.previewed):
            raise Unusable(missing)
        if folder not in self.host.notes.get("previewed folders", ()):
            self.resource.log(missing + " yet")


provider = File
