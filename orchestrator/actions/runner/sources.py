"""The Python runner's code. It is read as files, since a project's own `tasks` may shadow it."""

import functools
import json
import posixpath
import re
import shlex
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

TASKS = Path(__file__).resolve().parents[3] / "tasks"
_RUNNER = TASKS / "runner"
_RELATIVE_IMPORT = re.compile(r"^\s*from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Not needed to gather facts, so it travels with the steps.
_APPLY_ENTRY = "run.py"


def start_script(preferred_python: str) -> str:
    return f"preferred={shlex.quote(preferred_python)}\n{_start_script()}"


@functools.cache
def _start_script() -> str:
    lines = (TASKS / "start_runner.sh").read_text().splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


@functools.cache
def first_bundle() -> bytes:
    """What the first stage reads: eight digits of length, then the compressed sources."""
    packed = zlib.compress(json.dumps(_first_sources()).encode())
    return b"%08d%b" % (len(packed), packed)


@functools.cache
def _first_sources() -> dict[str, str]:
    return _with_imports(["__init__.py", "bootstrap.py", "main.py"], leave_out=[_APPLY_ENTRY])


@functools.cache
def apply_sources(providers: frozenset[str]) -> dict[str, str]:
    """The engine and these providers, named as modules: `providers.file`."""
    paths = [path for name in providers for path in _files_of(name.replace(".", "/"))]
    return _with_imports([_APPLY_ENTRY, *paths], leave_out=_first_sources())


def _with_imports(paths: list[str], leave_out: Iterable[str]) -> dict[str, str]:
    seen, sources = set(leave_out), {}
    while paths:
        path = paths.pop()
        if path not in seen:
            seen.add(path)
            sources[path] = (_RUNNER / path).read_text(encoding="utf-8")
            paths += _imported(path, sources[path])
    return sources


def _imported(path: str, source: str) -> Iterator[str]:
    for dots, module, names in _RELATIVE_IMPORT.findall(source):
        base = posixpath.normpath(posixpath.join(path, *[".."] * len(dots), *module.split(".")))
        for name in ("", *re.findall(r"\w+", names)):
            yield from _files_of(posixpath.normpath(posixpath.join(base, name)))


def _files_of(module: str) -> Iterator[str]:
    """A module's file and those of the packages above it; nothing for a name that is no module."""
    parts = module.split("/")
    packages = ("/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts) + 1))
    if module != ".":
        yield from (path for path in (*packages, f"{module}.py") if path in _all_files())


@functools.cache
def _all_files() -> frozenset[str]:
    return frozenset(path.relative_to(_RUNNER).as_posix() for path in _RUNNER.rglob("*.py"))
