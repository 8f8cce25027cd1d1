"""The Python runner's code: only the modules that a run needs are sent."""

import functools
import glob
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator

from orchestrator.shipped import RUNNER, TASKS

_RUNNER_IMPORT = re.compile(
    r"^\s*from (\.+|orch_runner\.?)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE
)
# Not needed to gather facts, so it travels with the steps.
_APPLY_ENTRY = "run.py"


def start_script(preferred_python: str) -> str:
    return f"preferred={shlex.quote(preferred_python)}\n{_start_script()}"


@functools.cache
def _start_script() -> str:
    lines = (TASKS / "start_runner.sh").read_text().splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


@functools.cache
def first_sources() -> dict[str, str]:
    return _with_imports(["__init__.py", "bootstrap.py", "main.py"], leave_out=[_APPLY_ENTRY])


@functools.cache
def apply_sources(
    providers: frozenset[str], single_files: tuple[tuple[str, str], ...]
) -> dict[str, str]:
    """The engine and these providers, named as modules: `providers.file`.

    `single_files` pairs the names of those that are not part of the runner with their source.
    """
    paths = [path for name in providers for path in _files_of(name.replace(".", "/"))]
    own = {f"{name.replace('.', '/')}.py": source for name, source in single_files}
    paths += [imported for path, source in own.items() for imported in _imported(path, source)]
    return _with_imports([_APPLY_ENTRY, *paths], leave_out=first_sources()) | own


def _with_imports(paths: list[str], leave_out: Iterable[str]) -> dict[str, str]:
    seen, sources = set(leave_out), {}
    while paths:
        path = paths.pop()
        if path not in seen:
            seen.add(path)
            sources[path] = (RUNNER / path).read_text(encoding="utf-8")
            paths += _imported(path, sources[path])
    return sources


def _imported(path: str, source: str) -> Iterator[str]:
    for origin, module, names in _RUNNER_IMPORT.findall(source):
        start = posixpath.join(path, *[".."] * len(origin)) if origin[0] == "." else "."
        base = posixpath.normpath(posixpath.join(start, *module.split(".")))
        for name in ("", *re.findall(r"\w+", names)):
            yield from _files_of(posixpath.normpath(posixpath.join(base, name)))


@functools.cache
def _files_of(module: str) -> list[str]:
    """A module's file and those of the packages above it; nothing for a name that is no module."""
    parts = module.split("/")
    packages = ("/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts) + 1))
    paths = () if module == "." else (*packages, f"{module}.py")
    return [path for path in paths if path in _all_files()]


@functools.cache
def _all_files() -> frozenset[str]:
    return frozenset(glob.glob("**/*.py", root_dir=RUNNER, recursive=True))
