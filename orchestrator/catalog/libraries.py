"""Modules' `lib` folders: which ones a target needs, and each as an archive named by its hash."""

import functools
import gzip
import io
import json
import os
import re
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from orchestrator.catalog.payload import Payload
from orchestrator.errors import InputError, Position
from orchestrator.language import ruby_facts
from orchestrator.language.modules import Modules
from orchestrator.shipped import TASKS
from orchestrator.textfiles import read_bytes, read_text

_RESOURCE_API = "puppet/resource_api"
# How Ruby names another module's code, and where under `lib` that is.
_MENTIONS = (
    (r"""require(?:_relative)?[( ]\s*['"](?:\.\./)*([\w/-]+)""", "{}.rb"),
    (r"""Type\.type\(\s*[:'"]+(\w+)""", "puppet/type/{}.rb"),
    (r"(?:features\.|features?(?::|\s*=>)\s*\[?:)(\w+)", "puppet/feature/{}.rb"),
    (r"""call_function\(\s*['"]([\w:]+)""", "puppet/functions/{}.rb"),
)
_MENTIONED_FACT = re.compile(r"""(?:Facter(?:\.value|\.fact)?[(\[]|confine[( ])\s*[:'"]*(\w+)""")


class Libraries:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._files = functools.cache(self._list_files)
        self._ruby = functools.cache(self._read_ruby)
        self._needs = functools.cache(self._find_needs)
        self._archive = functools.cache(lambda name: pack(self._files(name)))

    def of_type(self, name: str, provider: object = None) -> set[str]:
        """The modules with the type, and with that provider or else any provider for it."""
        wanted = f"{provider}.rb" if isinstance(provider, str) else ""
        prefix = f"lib/puppet/provider/{name}/{wanted}"
        with_providers = {
            module
            for module in self._modules.paths
            if any(path.startswith(prefix) for path in self._files(module))
        }
        return with_providers | self._with(f"puppet/type/{name}.rb")

    def owner_of_type(self, name: str) -> str | None:
        return next(iter(self._with(f"puppet/type/{name}.rb")), None)

    def of_function(self, name: str) -> set[str]:
        modern = self._with(f"puppet/functions/{name.removeprefix('::').replace('::', '/')}.rb")
        return modern | self._with(f"puppet/parser/functions/{name}.rb")

    def of_fact(self, name: str, *, even_by_any_name: bool = True) -> set[str]:
        return {
            module
            for module, defined in self._modules.ruby_facts.items()
            if (name == ruby_facts.ANY_NAME and defined)
            or ruby_facts.is_among(name, defined, even_by_any_name=even_by_any_name)
        }

    def offer(self, wanted: Iterable[str], payload: Payload) -> dict[str, Any]:
        """What the runner is told of these modules, of all that they need, and of the helper."""
        needed, pending = set(), list(wanted)
        while pending:
            if (name := pending.pop()) not in needed:
                needed.add(name)
                pending += self._needs(name)
        names = [name for name in self._modules.paths if name in needed and self._files(name)]
        uses_api = any(_RESOURCE_API in self._ruby(name, "lib/puppet/type/") for name in names)
        return {
            "helper": payload.add(helper_archive()),
            "modules": [{"name": name, **payload.add(self._archive(name))} for name in names],
            "requires": [_RESOURCE_API] if uses_api else [],
        }

    def _with(self, path: str) -> set[str]:
        owners = (name for name in self._modules.paths if f"lib/{path}" in self._files(name))
        return {first} if (first := next(owners, None)) else set()

    def _list_files(self, module: str) -> dict[str, Path]:
        return dict(files_below(self._modules.paths[module] / "lib", "lib"))

    def _read_ruby(self, module: str, prefix: str) -> str:
        files = self._files(module).items()
        chosen = (file for name, file in files if name.startswith(prefix) and name.endswith(".rb"))
        return "\n".join(read_bytes(file).decode(errors="replace") for file in chosen)

    def _find_needs(self, module: str) -> set[str]:
        source = re.sub(r"(?m)^\s*#.*", "", self._ruby(module, "lib/"))
        needs = set(self._declared_dependencies(module))
        for pattern, place in _MENTIONS:
            for name in set(re.findall(pattern, source)):
                needs |= self._with(place.format(name.replace("::", "/")))
        for fact in set(_MENTIONED_FACT.findall(source)):
            needs |= self.of_fact(fact, even_by_any_name=False)
        return needs

    def _declared_dependencies(self, module: str) -> Iterator[str]:
        try:
            listed = json.loads(read_text(self._modules.paths[module] / "metadata.json"))
            names = [re.split("[-/]", each["name"])[-1] for each in listed["dependencies"]]
        except (InputError, ValueError, LookupError, TypeError):
            return  # Puppet does without it too.
        yield from (name for name in names if name in self._modules.paths)


def files_below(folder: Path, name: str) -> Iterator[tuple[str, Path]]:
    """Each file with its name in an archive, where the folder's is `name`. Links are followed."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [each for each in folders if os.path.realpath(f"{parent}/{each}") not in seen]
        here = Path(parent)
        inner = (name / here.relative_to(folder)).as_posix()
        for file in files:
            if os.path.isfile(f"{parent}/{file}"):
                yield (file if inner == "." else f"{inner}/{file}"), here / file


def pack(files: Mapping[str, Path]) -> bytes:
    """The same files always give the same bytes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, path in sorted(files.items()):
            try:
                data, is_program = path.read_bytes(), path.stat().st_mode & 0o100
            except OSError as error:
                raise InputError(f"cannot read it: {error.strerror}", Position(str(path))) from None
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), 0o755 if is_program else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), 6, mtime=0)


@functools.cache
def helper_archive() -> bytes:
    return pack(dict(files_below(TASKS / "ruby", "")))
