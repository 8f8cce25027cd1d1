"""Which modules a folder asks for. This reads its files, and is quick to load."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.errors import InputError, Position
from orchestrator.project.modules.bolt_specs import ForgeSpec, Spec, read_specs
from orchestrator.project.modules.declarations import Puppetfile
from orchestrator.project.modules.puppetfile import parse_puppetfile
from orchestrator.project.shapes import as_map
from orchestrator.textfiles import read_text
from orchestrator.yamlfiles import read_yaml


@dataclass(frozen=True)
class Wanted:
    path: Path
    """The Puppetfile's, which need not exist."""
    text: str | None
    specs: list[Spec]
    moduledir: Path
    """For a Puppetfile that names none."""
    is_control_repository: bool

    def parse(self, text: str | None = None) -> Puppetfile:
        return parse_puppetfile(text or self.text or "", self.path, self.moduledir)


def read_wanted(directory: Path) -> Wanted:
    path, settings = directory / "Puppetfile", directory / "bolt-project.yaml"
    specs = []
    if is_bolts := os.path.lexists(settings):
        specs = read_specs(as_map(read_yaml(settings), Position(str(settings)), "this"))
    is_control_repository = os.path.exists(directory / "environment.conf")
    moduledir = directory / (".modules" if is_bolts and not is_control_repository else "modules")
    text = read_text(path) if os.path.lexists(path) else None
    return Wanted(path, text, specs, moduledir, is_control_repository)


def absent_modules(directory: Path, modulepath: Sequence[Path]) -> tuple[str, ...]:
    """What `orch module install` would add. Files that only another tool can read list nothing."""
    try:
        wanted = read_wanted(directory)
        declared = wanted.parse().modules
    except InputError:
        return ()
    names = [each.name for each in declared if each.source and not os.path.isdir(each.folder)]
    if not (wanted.is_control_repository and declared):
        known = {each.name for each in declared}
        urls = {getattr(each.source, "url", None) for each in declared}
        for spec in wanted.specs:
            if spec.name not in known and (isinstance(spec, ForgeSpec) or spec.url not in urls):
                names.append(likely_name(spec))
    absent = (name for name in names if not any(os.path.isdir(at / name) for at in modulepath))
    return tuple(dict.fromkeys(absent))


def likely_name(spec: Spec) -> str:
    """A Git module's real name is known only once it has been fetched."""
    if isinstance(spec, ForgeSpec):
        return spec.name
    return spec.name or re.split(r"[-/:]", spec.url.rstrip("/").removesuffix(".git"))[-1]
