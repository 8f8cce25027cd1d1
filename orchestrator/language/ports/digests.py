"""The code that makes up a module's type or function, and a digest of it."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from orchestrator.language.modules import Modules

_CONCAT = "puppet/type/concat_*.rb"
_INI = "puppet/type/ini_s*.rb puppet/provider/ini_s*/ruby.rb puppet/util/**/*.rb"
_REGISTRY = "puppet/type/registry_*.rb puppet/provider/registry_*/*.rb puppet_x/**/*.rb"
_NAGIOS = "puppet/provider/naginator.rb puppet/util/*.rb puppet/external/**/*.rb"
# What counts besides a type's own file and its providers' folder. Types that work on each other's
# resources or files list each other, so that either both are ported or neither is.
_COMPANIONS = {
    "concat_file": _CONCAT,
    "concat_fragment": _CONCAT,
    "ini_setting": _INI,
    "ini_subsetting": _INI,
    "mount": "puppet/provider/mount.rb",
    "registry_key": _REGISTRY,
    "registry_value": _REGISTRY,
    "vcsrepo": "puppet/provider/vcsrepo.rb",
}
# The other providers of this type are not ported, and always run as Ruby.
_PORTED_PROVIDERS = {"vcsrepo": "git"}
_CALL = re.compile(r"""call_function\(\s*['"]([\w:]+)|\bfunction_(\w+)|\b(stdlib::\w+)\(""")
_HELPER = re.compile(r"""require(?:_relative)?\b[^\n]*?(puppet_x/[\w/]+)""")
# In a string of several lines, what begins with these is code.
_INTERPOLATIONS = ("#{", "#@", "#$")


def digest_of(modules: Modules, kind: str, name: str, module: str) -> str:
    """Indentation, line endings, empty lines and lines of comment make no difference to it."""
    root = modules.paths[module]
    find = {"type": _type_files, "function": _function_files, "provider": _provider_files}[kind]
    files = find(modules, name, root)
    texts = sorted(_code(modules.ruby_source(path)) for path in set(files))
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


def _code(source: str) -> str:
    lines = filter(None, map(str.strip, source.split("\n")))
    return "\n".join([line for line in lines if line[0] != "#" or line[:2] in _INTERPOLATIONS])


def _type_files(modules: Modules, name: str, root: Path) -> Iterator[Path]:
    providers = f"puppet/provider/{name}/{_PORTED_PROVIDERS.get(name, '*')}.rb"
    companions = _NAGIOS if name.startswith("nagios_") else _COMPANIONS.get(name, "")
    for pattern in (f"puppet/type/{name}.rb", providers, *companions.split()):
        for path in (root / "lib").glob(pattern):
            # A module that comes earlier on the path may replace a provider.
            folder = path.parent.relative_to(root / "lib").as_posix()
            yield modules.library_files(folder, path.name)[0]


def _provider_files(modules: Modules, name: str, root: Path) -> Iterator[Path]:
    yield root / f"lib/puppet/provider/{name}.rb"
    yield from root.glob("lib/puppet_x/**/*.rb")


def _function_files(modules: Modules, name: str, root: Path) -> Iterator[Path]:
    """With those of the functions that it calls and the helpers that it loads, and so on."""
    files = _definitions(name, root)
    for path in files:  # This list grows.
        code = _code(modules.ruby_source(path))
        needed = [root / f"lib/{helper}.rb" for helper in _HELPER.findall(code)]
        for groups in set(_CALL.findall(code)):
            needed += _definitions("".join(groups), root)
        files += {each for each in needed if each not in files and each.is_file()}
        yield path


def _definitions(name: str, root: Path) -> list[Path]:
    """A function may have a file for each of Puppet's interfaces, one of which calls the other."""
    file = name.replace("::", "/")
    places = [f"lib/puppet/functions/{file}.rb", f"lib/puppet/parser/functions/{file}.rb"]
    places += [f"functions/{file.partition('/')[2]}.pp"] if "::" in name else []
    return [root / place for place in places if (root / place).is_file()]
