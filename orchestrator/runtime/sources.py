"""Where Puppet's libraries can be on the controller: in an installation, a folder or packages."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from orchestrator.errors import InputError, Position
from orchestrator.runtime.libraries import Tree
from orchestrator.runtime.packages import SUFFIXES, read_package

# Puppet and OpenVox share the first, and Bolt and OpenBolt the second.
_ALL_IN_ONE = (Path("/opt/puppetlabs/puppet"), Path("/opt/puppetlabs/bolt"))
_DISTRIBUTIONS_MODULES = Path("/usr/share/puppet")
_ASK_RUBY = "puts $LOAD_PATH.grep(/vendor_ruby|site_ruby/), Gem.path"


def given_tree(paths: Sequence[Path]) -> Tree:
    """Folders, package files, and the package files that lie directly in those folders."""
    tree: dict[str, bytes | Path] = {}
    for path in paths:
        if path.is_dir():
            tree |= _files_under([path])
            packages = sorted(each for each in path.iterdir() if each.suffix in SUFFIXES)
        elif path.suffix in SUFFIXES:
            packages = [path]
        else:
            message = "this is no folder, .deb, .rpm or .gem, and no runtime that orch has built"
            raise InputError(message, Position(str(path)))
        for package in packages:
            tree |= read_package(package)
    return tree


def installations() -> Iterator[tuple[str, Tree]]:
    """Each place that may hold a Puppet, with its name for people."""
    for folder in _ALL_IN_ONE:
        # Not the agent's `cache`, which holds copies of whatever modules it has been sent.
        yield str(folder), _files_under([folder / "lib/ruby", folder / "vendor_modules"])
    ruby = shutil.which("ruby")
    if ruby:
        try:
            said = subprocess.run(
                [ruby, "--disable=rubyopt", "-e", _ASK_RUBY], capture_output=True, timeout=60
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return
        folders = [Path(os.fsdecode(line)) for line in said.splitlines() if line.startswith(b"/")]
        yield f"the libraries of {ruby}", _files_under([*folders, _DISTRIBUTIONS_MODULES])


def _files_under(folders: Iterable[Path]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    seen = set()
    for folder in folders:
        for parent, inner, names in os.walk(folder.absolute(), followlinks=True):
            real = os.path.realpath(parent)
            # A link may lead to a folder above itself.
            inner[:] = [] if real in seen else sorted(set(inner) - {".git"})
            if real not in seen:
                paths = (os.path.join(parent, name) for name in names)
                files |= {path: Path(path) for path in paths if os.path.isfile(path)}
            seen.add(real)
    return files
