"""Edits through Augeas. orchestrator/catalog/types/augeas.py describes the step."""

import contextlib
import json
import os
from typing import Iterator, List, Optional, Tuple

from ...errors import Failure, Unusable
from ...files import diffs
from ...files.paths import locate
from ...privacy import is_closed_to_others
from ...provider import Change, Outcome, Provider
from . import library
from .commands import holds, run_changes
from .library import Handle
from .tree import Tree, path_of


class Augeas(Provider):
    def changes(self) -> List[Change]:
        resource = self.resource
        with self._loaded() as (handle, tree):
            self._warn_of_unparsed(tree)
            if resource["onlyif"] and not holds(handle, resource["onlyif"]):
                return []
            run_changes(handle, resource["changes"], not resource.sensitive)
            found = [self._change(tree, node, lens) for node, lens in tree.touched()]
        changes = [change for change in found if change]
        if resource["force"] and not changes:
            return [Change("force", lambda: None, note="no file differs")]
        return changes

    @contextlib.contextmanager
    def _loaded(self) -> Iterator[Tuple[Handle, Tree]]:
        resource = self.resource
        loaded = library.open_library(self.host.facts.get("os", {}).get("family"))
        flags = library.NO_LOAD | library.TYPE_CHECK * resource["type_check"]
        flags |= library.NO_AUTOLOAD * ("incl" in resource.params)
        load_path = [*resource["load_path"], *self._module_lenses()]
        with Handle(loaded, resource["root"], load_path, flags) as handle:
            tree = Tree(handle)
            try:
                tree.load(resource["context"], resource.get("incl"), resource.get("lens"))
            except Failure as error:
                # A package or a file of this run may yet bring the lens.
                raise Unusable(str(error)) from None
            yield handle, tree

    def _module_lenses(self) -> List[str]:
        """A folder that holds them until the run ends."""
        notes = self.host.notes
        if "lenses" in self.resource.params and "augeas.lenses" not in notes:
            import shutil
            import tempfile

            lenses = json.loads(self.host.contents.read(self.resource["lenses"]).decode("ascii"))
            folder = tempfile.mkdtemp(prefix="orch-")
            self.host.cleanups.append(lambda: shutil.rmtree(folder, ignore_errors=True))
            for name, text in lenses.items():
                with open(os.path.join(folder, name), "wb") as file:
                    file.write(text.encode("latin-1"))
            notes["augeas.lenses"] = [folder]
        return list(notes.get("augeas.lenses", ()))

    def _warn_of_unparsed(self, tree: Tree) -> None:
        context = self.resource["context"].rstrip("/") + "/"
        for path in tree.unparsed():
            if "incl" in self.resource.params or context.startswith(f"/files{path}/"):
                self.resource.log(f"Augeas cannot read {path}", "warning")

    def _change(self, tree: Tree, node: str, lens: str) -> Optional[Change]:
        path = os.path.normpath(self.resource["root"].rstrip("/") + path_of(node))
        old = self.host.files.read(path)
        # A lens that fails quotes the tree, and so the file.
        is_open = not (self.resource.sensitive or is_closed_to_others(path))
        new = tree.text(node, lens, old, is_open and self.resource["show_diff"])
        if new is None:
            return None if old is None else self._removal(path, old)
        if old is None and not os.path.isdir(os.path.dirname(path)):
            raise Unusable(f"the directory {os.path.dirname(path)} does not exist")

        def transform(data: Optional[bytes]) -> Optional[bytes]:
            return new if data == old else self._edited_anew(node, lens, data)

        return self.host.files.edit(path, transform, "content", note="edited" if old else "written")

    def _edited_anew(self, node: str, lens: str, data: Optional[bytes]) -> Optional[bytes]:
        """For a file that has changed since it was loaded, or that a preview would have changed."""
        with self._loaded() as (handle, tree):
            tree.pretend(node, lens, data)
            if self.resource["onlyif"] and not holds(handle, self.resource["onlyif"]):
                return None
            run_changes(handle, self.resource["changes"], detailed=False)
            return tree.text(node, lens, data, detailed=False)

    def _removal(self, path: str, old: bytes) -> Change:
        def remove() -> None:
            with locate(path) as place:
                self.host.files.back_up(place)
                os.unlink(place.name, dir_fd=place.folder)

        change = Change("ensure", remove, "file", "absent", path=path)
        change.diff = lambda: diffs.unified(path, old, None)
        change.outcomes = [Outcome(os.path.realpath(path), "absent")]
        return change


provider = Augeas
