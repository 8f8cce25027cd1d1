"""Picking Puppet's libraries and modules out of a tree of files, however that is laid out."""

import contextlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.runtime.basics import Files, NoRuntimeError

# A file on the controller is read only if it is picked.
Tree = Mapping[str, bytes | Path]

# Ruby looks here by itself.
_FOLDER = "lib/ruby/vendor_ruby/"
_MODULES = "modules/"
_OLDEST = 7
_CORE_MODULE = re.compile(r"(?:puppetlabs|puppet)[-/](\w+_core)")
# Compiled for some other Ruby.
_LEFT_OUT = re.compile(r".*\.(jar|so|bundle|dll)")


@dataclass(frozen=True)
class _Library:
    name: str
    mark: str  # a file by which its folder is known
    takes: tuple[str, ...]  # each stands for NAME.rb and the folder NAME
    is_needed: bool = True


_PUPPET = _Library(
    "puppet", "puppet/version.rb", ("puppet", "puppet_pal", "puppet_x", "hiera_puppet", "hiera")
)
_LIBRARIES = (
    _PUPPET,
    _Library("facter", "facter/framework/core/file_loader.rb", ("facter",)),
    _Library("puppet-resource_api", "puppet/resource_api.rb", ("puppet/resource_api",)),
    _Library("concurrent-ruby", "concurrent/version.rb", ("concurrent", "concurrent-ruby")),
    _Library("deep_merge", "deep_merge/core.rb", ("deep_merge",)),
    _Library("hocon", "hocon/config_factory.rb", ("hocon",)),
    _Library("semantic_puppet", "semantic_puppet/version_range.rb", ("semantic_puppet",)),
    _Library("hiera", "hiera/version.rb", ("hiera",), is_needed=False),
    _Library("scanf", "scanf.rb", ("scanf",), is_needed=False),
)


@dataclass(frozen=True)
class Libraries:
    files: Files
    name: str  # such as "Puppet 8.10.0"
    source: str  # where they came from, for people

    @property
    def modules(self) -> list[str]:
        return sorted({name.split("/")[1] for name in self.files if name.startswith(_MODULES)})


def is_library(name: str) -> bool:
    """Whether a file of a built runtime is Puppet's and not Ruby's."""
    return name.startswith((_FOLDER, _MODULES))


def has_puppet(tree: Tree) -> bool:
    return _folder_of(_PUPPET, tree) is not None


def pick_libraries(tree: Tree, source: str) -> Libraries:
    folders = {library: _folder_of(library, tree) for library in _LIBRARIES}
    missing = [each.name for each, folder in folders.items() if folder is None and each.is_needed]
    if missing:
        raise NoRuntimeError(f"Libraries are missing from {source}: {', '.join(missing)}.")
    files: Files = {}
    for library, folder in folders.items():
        if folder is not None:
            starts = tuple(f"{folder}{name}{end}" for name in library.takes for end in ("/", ".rb"))
            for path in tree:
                if path.startswith(starts) and not _LEFT_OUT.fullmatch(path):
                    files[_FOLDER + path[len(folder) :]] = _read(tree[path])
    return Libraries(files | _vendored_modules(tree), _name_of(files, source), source)


def _folder_of(library: _Library, tree: Tree) -> str | None:
    """The one nearest the top, since others are some program's own copy, and then the newest."""
    marks = [path for path in tree if f"/{path}".endswith(f"/{library.mark}")]
    folders = [path.removesuffix(library.mark) for path in marks]
    # Puppet has a function named scanf.
    folders = [each for each in folders if not re.search(r"/(functions|spec|fixtures)/", each)]
    return max(folders, key=_rank, default=None)


def _rank(folder: str) -> tuple[int, list[int], str]:
    return -folder.count("/"), [int(number) for number in re.findall(r"\d+", folder)], folder


def _vendored_modules(tree: Tree) -> Files:
    files = {}
    for name, folder in (_core_modules(tree) | _in_vendor_folder(tree)).items():
        for path in tree:
            if path.startswith((f"{folder}lib/", f"{folder}metadata.json")):
                files[f"{_MODULES}{name}/{path[len(folder) :]}"] = _read(tree[path])
    return files


def _in_vendor_folder(tree: Tree) -> dict[str, str]:
    matches = (re.match(r"((?:.*/)?vendor_modules/(\w+)/)lib/", path) for path in sorted(tree))
    return {match[2]: match[1] for match in matches if match}


def _core_modules(tree: Tree) -> dict[str, str]:
    """Bolt has the same modules among its others, and Debian has them as packages."""
    found = {}
    described = [path for path in tree if re.search(r"[-_]core/metadata\.json$", path)]
    for path in sorted(described, key=_rank):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            if match := _CORE_MODULE.fullmatch(json.loads(_read(tree[path]))["name"]):
                found[match[1]] = path.removesuffix("metadata.json")
    return found


def _name_of(files: Files, source: str) -> str:
    text = files[_FOLDER + _PUPPET.mark].decode(errors="replace")
    version = re.search(r"""^\s*PUPPETVERSION\s*=\s*['"]((\d+)[\w.-]*)""", text, re.MULTILINE)
    if version is None:
        raise NoRuntimeError(f"{_PUPPET.mark} in {source} does not say which Puppet it is.")
    if int(version[2]) < _OLDEST:
        raise NoRuntimeError(f"{source} has Puppet {version[1]}, and it takes {_OLDEST} or later.")
    return f"{'OpenVox' if 'openvox' in text.lower() else 'Puppet'} {version[1]}"


def _read(content: bytes | Path) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()
