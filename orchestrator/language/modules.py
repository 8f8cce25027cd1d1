"""Where modules and their files are. Each file is parsed once, however many hosts use it."""

import codecs
import json
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from orchestrator import relocation
from orchestrator.bundled import how_to_add
from orchestrator.errors import InputError, Position
from orchestrator.language.resource_types import declared_attributes
from orchestrator.language.ruby_facts import defined_facts, literal_facts
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.parser import parse_manifest, parse_template
from orchestrator.language.values import PuppetError
from orchestrator.textfiles import decode_text, read_bytes, read_text

_MODULE_NAME = re.compile(r"[a-z][a-z0-9_]*")
_SEGMENT = re.compile(r"\w+", re.ASCII)


class Modules:
    def __init__(
        self,
        modulepath: Sequence[Path],
        project: tuple[str, Path] | None,
        environment: Path | None = None,
        absent: Sequence[str] = (),
    ) -> None:
        """`absent` are those that the project lists and has not installed."""
        self._absent = absent
        self.modulepath = [folder.absolute() for folder in modulepath]
        self.project = project
        self.environment = environment
        self._programs: dict[Path, nodes.Program | None] = {}
        self._templates: dict[Path, nodes.Template] = {}
        self._ruby_functions: dict[tuple[str, str | None, bool], Path | None] = {}
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._metadata: dict[str, dict[str, Any]] = {}
        self._texts: dict[Path, str] = {}
        self._code_paths: dict[tuple[str, str], Path] = {}
        self._library_files: dict[tuple[str, str], list[Path]] = {}
        self._found: dict[tuple[str, str], Path] = {}
        # The values of type expressions that name no alias, by their dialect and syntax.
        self.built_in_types: dict[type, dict[nodes.Node, Any]] = defaultdict(dict)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process reads the files for itself."""
        return Modules, (self.modulepath, self.project, self.environment, self._absent)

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

    def advice_on(self, what: str, name: str) -> str | None:
        """How to get a missing thing, if its module is listed or is one that Bolt bundles."""
        listed = name.lower().removeprefix("::").partition("::")[0] in self._absent
        bundled = None if listed else how_to_add(what, name, {*self.paths, *self._absent})
        return bundled or self.install_hint(name)

    def install_hint(self, name: str) -> str | None:
        """For a class, type, function, task or plan that an absent module may well hold."""
        module = name.lower().removeprefix("::").partition("::")[0]
        if module in self._absent:
            return f"The module '{module}' is not installed. Run 'orch module install'."
        if not self._absent or module in self.paths:
            return None
        names = ", ".join(self._absent[:5]) + (" and more" if len(self._absent) > 5 else "")
        return f"Some modules are not installed ({names}). Run 'orch module install'."

    def code_path(self, folder: str, name: str) -> Path | None:
        """The file in which `module::some::name` belongs, if there is such a module."""
        if (folder, name) not in self._code_paths:
            module, *rest = name.split("::")
            if module not in self.paths or not all(map(_SEGMENT.fullmatch, rest)):
                return None
            file = f"{folder}/{'/'.join(rest) or 'init'}.pp"
            self._code_paths[folder, name] = self.paths[module] / file
        return self._code_paths[folder, name]

    @cached_property
    def environment_functions(self) -> dict[str, Path]:
        """The environment's own functions in the Puppet language, by name."""
        return self._of_environment("functions", "pp")

    @cached_property
    def _environment_ruby(self) -> dict[str, Path]:
        return self._of_environment("lib/puppet/functions", "rb")

    def _of_environment(self, folder: str, suffix: str) -> dict[str, Path]:
        """Their names have no prefix, or `environment::`."""
        if self.environment is None:
            return {}
        root = self.environment.absolute() / folder
        paths = [*root.glob(f"*.{suffix}"), *root.glob(f"environment/**/*.{suffix}")]
        return {"::".join(path.relative_to(root).with_suffix("").parts): path for path in paths}

    def program(self, path: Path) -> nodes.Program | None:
        if path not in self._programs:
            from orchestrator.language.syntax.kept_trees import parsed

            exists = os.path.isfile(path)
            found = parsed(parse_manifest, read_text(path), str(path)) if exists else None
            self._programs[path] = found
        return self._programs[path]

    def programs_read(self) -> list[nodes.Program]:
        return [program for program in list(self._programs.values()) if program]

    def template(self, path: Path) -> nodes.Template:
        if path not in self._templates:
            from orchestrator.language.syntax.kept_trees import parsed

            text = decode_text(read_bytes(path), str(path))
            self._templates[path] = parsed(parse_template, text, str(path))
        return self._templates[path]

    def find_file(self, folder: str, name: str) -> Path | None:
        """The file that an absolute path or `module/file` names, if it exists."""
        if known := self._found.get((folder, name)):
            return known
        module, _, rest = name.partition("/")
        if os.path.isabs(name):
            path = Path(relocation.to_read(name))
        elif rest and module in self.paths:
            path = self.paths[module] / folder / rest.lstrip("/")
        else:
            return None
        self.refuse_leaving(str(path))
        if not os.path.exists(path):
            return None
        if folder == "templates" and not os.path.isabs(name):
            self._found[folder, name] = path
        return path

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

    def owner(self, path: Path) -> str | None:
        """The module that a file is in. Others may lie within the project, which is one too."""
        folder = os.path.join(os.getcwd(), path)
        while folder not in self._by_folder and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        return self._by_folder.get(folder)

    @cached_property
    def _by_folder(self) -> dict[str, str]:
        return {str(root): name for name, root in self.paths.items()}

    def release(self, module: str) -> tuple[str, str]:
        """Its full name and version, such as `puppetlabs-stdlib` and `9.7.0`; empty if unknown."""
        metadata = self._read_metadata(module)
        return str(metadata.get("name", "")).replace("/", "-"), str(metadata.get("version", ""))

    def _read_metadata(self, module: str) -> dict[str, Any]:
        if module not in self._metadata:
            try:
                data = json.loads((self.paths[module] / "metadata.json").read_bytes())
            except (OSError, ValueError):
                data = None
            self._metadata[module] = data if isinstance(data, dict) else {}
        return self._metadata[module]

    def _dependencies(self, module: str) -> list[str]:
        listed = self._read_metadata(module).get("dependencies")
        entries = listed if isinstance(listed, list) else []
        names = (str(each.get("name")) for each in entries if isinstance(each, dict))
        return [re.split("[-/]", name, maxsplit=1)[-1] for name in names]

    @cached_property
    def literal_ruby_facts(self) -> frozenset[str]:
        return frozenset().union(*map(literal_facts, self.paths.values()))

    def ruby_type(self, name: str) -> Path | None:
        return next(iter(self.library_files("puppet/type", f"{name}.rb")), None)

    def attributes_from_providers(self, type_name: str) -> set[str]:
        """A provider, in any module, may add attributes to its type."""
        having = self._listing("puppet/provider").get(type_name, ())
        pattern = f"lib/puppet/provider/{type_name}/*.rb"
        files = (path for each in having for path in self.paths[each].glob(pattern))
        sources = map(self.ruby_source, filter(os.path.isfile, files))
        return {name for source in sources for name in declared_attributes(source)}

    def ruby_function(
        self, name: str, caller: str | None = None, *, legacy: bool = False
    ) -> Path | None:
        """Code in the file `caller` gets its own module's first, then that of a dependency.

        With `legacy`, a module's function for Puppet's older interface wins over its newer one.
        """
        key = name, caller, legacy
        if key not in self._ruby_functions:
            self._ruby_functions[key] = self._first_function(self._function_files(name), *key[1:])
        return self._ruby_functions[key]

    def _first_function(self, files: list[Path], caller: str | None, legacy: bool) -> Path | None:
        if len(files) < 2:
            return files[0] if files else None
        module = self.owner(Path(caller)) if caller else None
        order = [*([module, *self._dependencies(module)] if module else []), *self.paths]
        return min(
            reversed(files) if legacy else files,
            key=lambda path: order.index(self.owner(path) or ""),
        )

    def _function_files(self, name: str) -> list[Path]:
        if name in self._environment_ruby:
            return [self._environment_ruby[name]]
        module, *rest = name.split("::")
        if not rest:
            folders = ("puppet/functions", "puppet/parser/functions")
            return [path for each in folders for path in self.library_files(each, f"{name}.rb")]
        if module not in self.paths or not all(map(_SEGMENT.fullmatch, rest)):
            return []
        path = self.paths[module] / f"lib/puppet/functions/{name.replace('::', '/')}.rb"
        return [path] if os.path.isfile(path) else []

    def library_files(self, folder: str, file: str) -> list[Path]:
        """Each module's `lib/folder/file`, in the path's order."""
        if (folder, file) not in self._library_files:
            having = self._listing(folder).get(file, ())
            paths = (self.paths[module] / "lib" / folder / file for module in having)
            self._library_files[folder, file] = list(filter(os.path.isfile, paths))
        return list(self._library_files[folder, file])

    def _listing(self, folder: str) -> dict[str, list[str]]:
        """For each name in a `lib/folder`, the modules that have it."""
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for module, root in self.paths.items():
                with suppress(OSError):
                    for entry in os.listdir(f"{root}/lib/{folder}"):
                        listing.setdefault(entry, []).append(module)
        return self._listings[folder]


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
