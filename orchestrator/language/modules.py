"""Where modules and their files are. Each file is parsed once, however many hosts use it."""

import codecs
import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from orchestrator.errors import InputError, Position
from orchestrator.language.ruby_facts import defined_facts
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.parser import parse_manifest, parse_template
from orchestrator.language.values import PuppetError
from orchestrator.textfiles import decode_text, read_bytes, read_text

_MODULE_NAME = re.compile(r"[a-z][a-z0-9_]*")
_SEGMENT = re.compile(r"\w+", re.ASCII)


class Modules:
    def __init__(self, modulepath: Sequence[Path], project: tuple[str, Path] | None) -> None:
        self.modulepath = [folder.absolute() for folder in modulepath]
        self.project = project
        self._programs: dict[Path, nodes.Program | None] = {}
        self._templates: dict[Path, nodes.Template] = {}
        self._ruby_functions: dict[str, Path | None] = {}
        self._texts: dict[Path, str] = {}

    @cached_property
    def paths(self) -> dict[str, Path]:
        """Modules by name. The project comes first, then the module path in its order."""
        found = {self.project[0]: self.project[1].absolute()} if self.project else {}
        for folder in filter(os.path.isdir, self.modulepath):
            try:
                children = sorted(folder.iterdir())
            except OSError as error:
                raise InputError(
                    f"cannot list this module folder: {error.strerror}", Position(str(folder))
                ) from None
            for child in children:
                if _MODULE_NAME.fullmatch(child.name) and os.path.isdir(child):
                    found.setdefault(child.name, child)
        return found

    def code_path(self, folder: str, name: str) -> Path | None:
        """The file in which `module::some::name` belongs, if there is such a module."""
        module, *rest = name.split("::")
        if module not in self.paths or not all(map(_SEGMENT.fullmatch, rest)):
            return None
        return self.paths[module] / folder / f"{'/'.join(rest) or 'init'}.pp"

    def program(self, path: Path) -> nodes.Program | None:
        if path not in self._programs:
            exists = os.path.isfile(path)
            self._programs[path] = parse_manifest(read_text(path), str(path)) if exists else None
        return self._programs[path]

    def template(self, path: Path) -> nodes.Template:
        if path not in self._templates:
            text = decode_text(read_bytes(path), str(path))
            self._templates[path] = parse_template(text, str(path))
        return self._templates[path]

    def find_file(self, folder: str, name: str) -> Path | None:
        """The file that an absolute path or `module/file` names, if it exists."""
        module, _, rest = name.partition("/")
        if os.path.isabs(name):
            path = Path(name)
        elif rest and module in self.paths:
            path = self.paths[module] / folder / rest.lstrip("/")
        else:
            return None
        self.refuse_leaving(str(path))
        return path if os.path.exists(path) else None

    def refuse_leaving(self, path: str) -> None:
        """`..` may lead anywhere within the module path and the modules, the project among them."""
        names = path.split("/")
        if ".." not in names or "\0" in path:  # No file has such a name.
            return
        roots = [os.path.realpath(root) for root in (*self.modulepath, *self.paths.values())]
        # What follows the last `..` may be a link of the author's, as in any other path.
        last = max(index for index, name in enumerate(names) if name == "..")
        ends = (path, "/".join(names[: last + 1]))
        if not any(Path(os.path.realpath(e)).is_relative_to(root) for e in ends for root in roots):
            raise PuppetError(
                f"'{path}' has '..' in it, and leads out of the module path and the project",
                hint="Write it as an absolute path without '..'.",
            )

    def erb_source(self, path: Path) -> str:
        if path not in self._texts:
            data = read_bytes(path)
            # Puppet passes UTF-8's mark on to the result, and PowerShell 5.1 depends on that.
            mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
            self._texts[path] = mark + decode_text(data, str(path))
        return self._texts[path]

    def ruby_source(self, path: Path) -> str:
        if path not in self._texts:
            self._texts[path] = read_bytes(path).decode(errors="replace")
        return self._texts[path]

    @cached_property
    def ruby_facts(self) -> dict[str, frozenset[str]]:
        """The facts that each module defines in Ruby."""
        return {name: defined_facts(path) for name, path in self.paths.items()}

    def ruby_type(self, name: str) -> Path | None:
        return self._ruby_file(f"type/{name}.rb") if _SEGMENT.fullmatch(name) else None

    def ruby_function(self, name: str) -> Path | None:
        if name not in self._ruby_functions:
            modern = self._ruby_file(f"functions/{name.replace('::', '/')}.rb")
            self._ruby_functions[name] = modern or self._ruby_file(f"parser/functions/{name}.rb")
        return self._ruby_functions[name]

    def _ruby_file(self, relative: str) -> Path | None:
        candidates = (root / "lib/puppet" / relative for root in self.paths.values())
        return next(filter(os.path.isfile, candidates), None)


def read_verbatim(path: Path) -> str:
    """The text of a file that ends up on a target, with its line endings as they are."""
    try:
        return read_bytes(path).decode()
    except UnicodeDecodeError:
        raise InputError(
            "this is not valid UTF-8",
            Position(str(path)),
            hint="Save it as UTF-8, or deliver it with a file resource's 'source'.",
        ) from None
