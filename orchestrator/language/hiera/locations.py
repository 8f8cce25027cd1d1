"""The files or URIs that a level of the hierarchy names for one host."""

import glob
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from orchestrator import relocation
from orchestrator.language.hiera.config import Level
from orchestrator.language.hiera.interpolation import TOKEN, Interpolator
from orchestrator.language.hiera.keys import Segments
from orchestrator.language.values import PuppetError, hash_key

_ALTERNATIVES = re.compile(r"(?<!%)\{((?:%\{[^}]*\}|[^{}])*)\}")
_NOT_IN_URI = re.compile(r"""[^!-~]|["<>\\^`{|}]""")
# Hears why a path is not used.
_LeaveOut = Callable[[str], None]


def locate(level: Level, interpolator: Interpolator, leave_out: _LeaveOut) -> list[str]:
    """Paths in order of priority. They need not exist."""
    if level.is_uri:
        return [_uri(template, interpolator) for template in level.templates]
    datadir = _fill(level.datadir, interpolator, leave_out)
    if datadir is None:
        return []
    folder = os.path.join(level.root, datadir)
    if level.is_glob:
        return [
            path
            for each in level.templates
            for path in _glob(relocation.to_read(folder), each, interpolator, leave_out)
        ]
    scopes = _mapped(level.mapping, interpolator) if level.mapping else [interpolator]
    paths = [_fill(template, scope, leave_out) for scope in scopes for template in level.templates]
    return [
        relocation.to_read(
            os.path.join(folder, path.removesuffix(level.extension) + level.extension)
        )
        for path in paths
        if path is not None
    ]


def for_backend(value: Any, interpolator: Interpolator) -> Any:
    """Options with their variables filled in. A backend makes paths of them, and may expand them
    again, so no target's fact may bring in `..` or `%{...}`.
    """
    if isinstance(value, list):
        return [for_backend(item, interpolator) for item in value]
    if isinstance(value, dict):
        pairs = (for_backend(list(pair), interpolator) for pair in value.items())
        return {hash_key(key): item for key, item in pairs}
    if not isinstance(value, str) or "%{" not in value:
        return value
    text = replace(interpolator, warn=lambda _: None).text(value)
    named = " or ".join(found[0] for found in TOKEN.finditer(value))
    if TOKEN.search(text):
        raise PuppetError(f"The value of {named} holds %{{...}}, which a backend might expand")
    if _steps_up(text) > _steps_up(value):
        raise PuppetError(f"The value of {named} puts '..' into a backend's URI or option")
    return text


def _steps_up(text: str) -> int:
    return re.split(r"[/,?#]", unquote(text)).count("..")


def _uri(template: str, interpolator: Interpolator) -> str:
    uri: str = for_backend(template, interpolator)
    if wrong := _NOT_IN_URI.search(re.sub(r"\?[^#]*", "", uri, count=1)):
        raise PuppetError(f"A URI cannot hold {wrong[0]!r}")
    return uri


def _fill(
    template: str, interpolator: Interpolator, leave_out: _LeaveOut, *, is_glob: bool = False
) -> str | None:
    """Only what the author wrote may lead upwards or to the root: facts come from the target."""
    path = interpolator.text(template, glob.escape if is_glob else str)
    if "\0" in path or path.split("/").count("..") > template.split("/").count(".."):
        raise PuppetError(f"A variable in '{template}' leads out of the data folder")
    if path.startswith("/") and not template.startswith("/"):
        # An unset variable does this to '%{role}/common.yaml', which is no fault.
        first = TOKEN.match(template)
        if first and interpolator.text(first[0]):
            leave_out(f"'{template}' is left out: a variable makes it an absolute path")
        return None
    return path


def _mapped(mapping: tuple[str, str], interpolator: Interpolator) -> list[Interpolator]:
    collection, element = mapping
    values = interpolator.dotted_variable(collection)
    if values is None or isinstance(values, str):
        values = [values] if values else []
    elif isinstance(values, dict):
        values = [list(pair) for pair in values.items()]
    elif not isinstance(values, list):
        raise PuppetError(f"mapped_paths needs '{collection}' to be an array or a string")

    def with_element(value: Any) -> Interpolator:
        outer = interpolator.variable
        return replace(interpolator, variable=lambda n, at: value if n == element else outer(n, at))

    return [with_element(value) for value in values]


def _alternatives(pattern: str) -> list[str]:
    braces = _ALTERNATIVES.search(pattern)
    if braces is None:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [each for one in braces[1].split(",") for each in _alternatives(before + one + after)]


def _glob(
    folder: str, template: str, interpolator: Interpolator, leave_out: _LeaveOut
) -> list[str]:
    """In Ruby's order: `{a,b}` as written, except in a name after `**/`, which is sorted as one."""
    tail = re.search(r"\*\*/[^/]*$", template)
    cut = tail.start() if tail else len(template)
    paths: list[str] = []
    for start in _alternatives(template[:cut]):
        patterns = (
            _fill(start + end, interpolator, leave_out, is_glob=True)
            for end in _alternatives(template[cut:])
        )
        names = {name for pattern in patterns if pattern for name in _matches(folder, pattern)}
        paths += (os.path.join(folder, name) for name in sorted(names, key=lambda n: n.split("/")))
    return [path for path in paths if not os.path.isdir(path)]


def _matches(folder: str, pattern: str) -> list[str]:
    # In Ruby `**` descends only when a slash follows, and `[^a]` negates.
    pattern = re.sub(r"\*\*$", "*", pattern).replace("[^", "[!")
    return glob.glob(pattern, root_dir=folder, recursive=True)


def missed_file(
    level: Level,
    paths: list[str],
    variable: Callable[[str, Segments], Any],
    renamed: dict[str, Any],
) -> str | None:
    """A file that the host gets only with the `renamed` variables, if it has none of its own."""

    def as_renamed(name: str, at: Segments) -> Any:
        plain = name.removeprefix("::")
        return renamed[plain] if plain in renamed else variable(name, at)

    others: list[str] = []
    with suppress(PuppetError):  # No file is meant for a name that cannot be in a path.
        others = locate(level, Interpolator(as_renamed, lambda _: None), lambda _: None)
    if any(os.path.isfile(path) for path in paths if path not in others):
        return None
    return next((path for path in others if path not in paths and os.path.isfile(path)), None)
