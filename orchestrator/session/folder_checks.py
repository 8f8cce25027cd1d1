"""`orch validate FOLDER`: every manifest, template and data file in it, reached or not."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from orchestrator.actions.project_code import code_paths
from orchestrator.errors import InputError
from orchestrator.facts.legacy import with_legacy_facts
from orchestrator.facts.saved import STAND_IN_FACTS
from orchestrator.language import ruby_facts
from orchestrator.language.codebase import Codebase
from orchestrator.language.diagnostics import Diagnostic
from orchestrator.language.hiera.config import read_config
from orchestrator.language.hiera.store import Store
from orchestrator.language.strictness import assigned_names, strict_findings
from orchestrator.language.syntax import nodes
from orchestrator.project.settings import Project
from orchestrator.runtime.own_ruby import find_ruby

_NOT_CODE = ("spec", "tests", "test", "vendor", "files", "examples", "node_modules", "lib")
_DATA_FOLDERS = ("data", "hieradata", "hiera")
_MARKS_OF_A_TREE = (
    "environment.conf",
    "bolt-project.yaml",
    "metadata.json",
    "Puppetfile",
    "manifests",
)
_BUILT_IN = (
    *("facts", "trusted", "server_facts", "environment", "clientcert", "clientversion"),
    *("serverversion", "servername", "serverip", "clientnoop"),
)
# Legacy facts that some real hosts have and the invented one lacks.
_FURTHER_FACTS = frozenset(
    {
        *("lsb*", "ipaddress*", "macaddress*", "netmask*", "network*", "mtu_*", "ssh*", "selinux*"),
        *("memory*", "swap*", "blockdevice*", "processor*", "bios_*", "board*", "serialnumber"),
        "uuid",
    }
)


def holds_entry_manifests(folder: Path) -> bool:
    """False for a project, a module or a folder of them, whose files are no one program."""
    marks = (place / mark for place in (folder, *folder.glob("*/")) for mark in _MARKS_OF_A_TREE)
    return not any(map(Path.exists, marks))


class FolderCheck:
    def __init__(self, project: Project, folder: Path) -> None:
        self._codebase = Codebase(code_paths(project), find_ruby=find_ruby)
        self._folder = Path(os.path.abspath(folder))
        self._files = list(_files(self._folder))
        self._programs: dict[Path, nodes.Program] = {}
        self._roots = {project.hiera_config.parent, *self._codebase.modules.paths.values()}
        self.checked = 0

    def errors(self) -> list[InputError]:
        found = []
        with self._codebase:
            for path in self._files:
                try:
                    if check := self._check_for(path):
                        self.checked += 1
                        check(path)
                except InputError as error:
                    found.append(error)
        return found

    def strict_findings(self, variables: Collection[str]) -> list[Diagnostic]:
        """Call after `errors`. `variables` are those that the inventory or saved facts give."""
        modules, programs = self._codebase.modules, self._programs.values()
        classes = {
            each.name: each
            for program in programs
            for each in program.definitions
            if isinstance(each, nodes.Definition) and each.keyword == "class"
        }
        of_nodes = [
            each.body
            for program in programs
            for each in program.definitions
            if isinstance(each, nodes.NodeDefinition)
        ]
        known = {*_BUILT_IN, *variables, *with_legacy_facts(STAND_IN_FACTS)}
        known |= assigned_names([of_nodes, [program.body for program in programs]])
        patterns = _FURTHER_FACTS.union(*modules.ruby_facts.values())

        def is_global(name: str) -> bool:
            return name in known or ruby_facts.is_among(name, patterns, even_by_any_name=False)

        def find_class(name: str) -> nodes.Definition | None:
            return classes.get(name.removeprefix("::").lower())

        return [
            each for program in programs for each in strict_findings(program, is_global, find_class)
        ]

    def _check_for(self, path: Path) -> Callable[[Path], object] | None:
        if path.suffix == ".pp":
            return self._parse
        if path.name == "hiera.yaml" and self._is_root(path.parent):
            is_modules = (path.parent / "metadata.json").exists()
            is_modules = is_modules and not (path.parent / "environment.conf").exists()
            return lambda _: read_config(path, of_module=is_modules)
        if path.suffix == ".epp":
            return self._codebase.modules.template
        if path.suffix == ".erb":
            return self._codebase.check_erb
        if path.suffix in (".yaml", ".yml", ".eyaml", ".json") and self._is_data(path):
            backend = "json" if path.suffix == ".json" else "yaml"
            return lambda _: Store(None).file(str(path), backend)
        return None

    def _parse(self, path: Path) -> None:
        if program := self._codebase.modules.program(path):
            self._programs[path] = program

    def _is_root(self, folder: Path) -> bool:
        """Of an environment or a module. Anywhere else, a hiera.yaml is not Hiera's to read."""
        return (
            folder in self._roots
            or any((folder / mark).exists() for mark in _MARKS_OF_A_TREE)
            or (folder == self._folder and folder.name not in _DATA_FOLDERS)
        )

    def _is_data(self, path: Path) -> bool:
        return any(
            name in _DATA_FOLDERS
            for name in os.path.relpath(path, self._folder.parent).split(os.sep)
        )


def _files(folder: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        # Within these, a folder of any name holds code.
        is_within_code = {
            "manifests",
            "templates",
            "functions",
            "types",
            "plans",
            *_DATA_FOLDERS,
        } & {*Path(parent).relative_to(folder.parent).parts}
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and (
                is_within_code or name not in _NOT_CODE or Path(parent, name, "manifests").is_dir()
            )
            and os.path.realpath(f"{parent}/{name}") not in seen
        )
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))
