"""The files in Augeas's tree: loading them, and the text that each would be saved as.

`aug_save` writes beside the real files even in its dry run, so this does its work in memory.
"""

import fnmatch
import re
from typing import Dict, Iterator, List, NamedTuple, Optional, Tuple

from ...errors import Failure
from ...files.store import bytes_of
from .library import Handle

_OLD, _NEW = "/orch/old", "/orch/new"


class Transform(NamedTuple):
    node: str
    lens: str
    included: List[str]

    def covers(self, path: str) -> bool:
        """Whether a path is that of one of its files, or of a node in one."""
        return any(_fits(path.split("/")[: glob.count("/") + 1], glob) for glob in self.included)


def _fits(names: List[str], glob: str) -> bool:
    patterns = re.sub("/+", "/", glob).replace("[^", "[!").split("/")
    return len(names) == len(patterns) and all(map(fnmatch.fnmatchcase, names, patterns))


def path_of(node: str) -> str:
    return re.sub(r"\\(.)", r"\1", node[len("/files") :])


class Tree:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._as_loaded: Dict[str, str] = {}

    def load(self, context: str, incl: Optional[str], lens: Optional[str]) -> None:
        handle = self._handle
        if incl and lens:
            handle.set("/augeas/load/only/lens", lens)
            handle.set("/augeas/load/only/incl", incl)
        elif re.fullmatch(r"""/files/[^'"\[\]]+""", context):
            # As in Puppet, only the lenses for the context read their files, if it has any.
            transforms, path = self._transforms(), path_of(context)
            others = [each for each in transforms if not each.covers(path)]
            for each in reversed(others) if len(others) < len(transforms) else ():
                handle.call("rm", each.node)
        if handle.call("load") < 0:
            raise Failure(f"Augeas could not load its files: {handle.error(detailed=True)}")
        problem = handle.get("/augeas/load/only/error")
        if problem:
            raise Failure(problem)
        self._as_loaded = {node: handle.printed(node) for node in self._files("/files", False)}

    def unparsed(self) -> List[str]:
        errors = self._handle.match("/augeas/files//error[. != '']")
        return [path_of(error[len("/augeas") : -len("/error")]) for error in errors]

    def pretend(self, node: str, lens: str, data: Optional[bytes]) -> None:
        """Make it as if a file had been loaded with this content."""
        self._handle.call("rm", node)
        self._as_loaded.pop(node, None)
        if data is not None:
            self._handle.set(_OLD, _terminated(data))
            if self._handle.call("text_store", lens, _OLD, node) == 0:
                self._as_loaded[node] = self._handle.printed(node)

    def touched(self) -> Iterator[Tuple[str, str]]:
        """The node and the lens of each file that has been changed, added or removed."""
        for node in dict.fromkeys([*self._files("/files", True), *self._as_loaded]):
            if self._handle.printed(node) != self._as_loaded.get(node):
                yield node, self._loaded_lens(node) or self._lens_for(node) or ""

    def text(self, node: str, lens: str, old: Optional[bytes], detailed: bool) -> Optional[bytes]:
        """A file's new content, given its present one. None if it is to be removed."""
        handle, path = self._handle, path_of(node)
        if not handle.match(node):
            return None
        if b"\0" in (old or b""):
            raise Failure(f"{path} holds a NUL byte, at which Augeas would cut it off")
        handle.set(_OLD, _terminated(old or b""))
        if handle.call("text_retrieve", lens, _OLD, node, _NEW) < 0:
            raise Failure(self._why_not_saved(node, lens, detailed))
        new = bytes_of(handle.get(_NEW) or "")
        return old if old is not None and new == _terminated(old) else new

    def _why_not_saved(self, node: str, lens: str, detailed: bool) -> str:
        get, path, lens = self._handle.get, path_of(node), lens.lstrip("@")
        if get(f"/augeas{node}/error"):
            line = get(f"/augeas{node}/error/line")
            return f"the lens {lens} cannot read {path}" + (f", at line {line}" if line else "")
        said = get(f"/augeas/text{node}/error/message") or ""
        # Augeas quotes the nodes with their values, and then the lens's whole pattern.
        why, _, nodes = said.partition("with pattern")[0].partition("\n")
        labels = ", ".join(re.findall(r'(?m)^\s*\{ "([^"]*)"', nodes))
        details = (f": {why}" + (labels and f", which has {labels}")) if detailed and why else ""
        return f"the lens {lens} cannot write the changes to {path}{details}"

    def _files(self, folder: str, also_new: bool) -> Iterator[str]:
        for node in self._handle.match(f"{folder}/*"):
            if self._loaded_lens(node) or (also_new and self._is_new_file(node)):
                yield node
            else:
                yield from self._files(node, also_new)

    def _is_new_file(self, node: str) -> bool:
        is_known_folder = self._handle.match(f"/augeas{node}/*/*")
        return not is_known_folder and self._lens_for(node) is not None

    def _loaded_lens(self, node: str) -> Optional[str]:
        return self._handle.get(f"/augeas{node}/lens")

    def _lens_for(self, node: str) -> Optional[str]:
        names = path_of(node).split("/")
        lenses = {
            each.lens
            for each in self._transforms()
            if any(_fits(names, glob) for glob in each.included)
            # An exclusion without a slash is for a file's own name.
            if not any(
                _fits(names if "/" in glob else names[-1:], glob)
                for glob in self._handle.values(f"{each.node}/excl")
            )
        }
        if len(lenses) > 1:
            raise Failure(f"{path_of(node)} has several lenses: choose one with `lens` and `incl`")
        return next(iter(lenses), None)

    def _transforms(self) -> List[Transform]:
        handle = self._handle
        return [
            Transform(node, handle.get(f"{node}/lens") or "", handle.values(f"{node}/incl"))
            for node in handle.match("/augeas/load/*")
        ]


def _terminated(data: bytes) -> bytes:
    """Augeas reads every file as if it ended in a line feed."""
    return data if data.endswith(b"\n") else data + b"\n"
