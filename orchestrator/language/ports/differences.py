"""Uses of a type for which a compared release does otherwise than the port."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from orchestrator.language.modules import Modules


class _Difference(NamedTuple):
    last: tuple[int, ...]  # the last release that has it
    attribute: str
    shows: Callable[[Any], bool]
    behaviour: str


def _is_several(value: Any) -> bool:
    return isinstance(value, list) and len(value) != 1


_DIFFERENCES = {
    "concat_file": [_Difference((9, 1, 0), "tag", _is_several, "matches several tags as one")],
    "ini_setting": [
        _Difference(
            (6, 2, 0),
            "ensure",
            lambda value: value == "absent",
            "removes a section with its last setting",
        ),
        _Difference((6, 3, 1), "value", _is_several, "writes only one value of an array"),
    ],
    "yumrepo": [
        _Difference((1, 2, 0), "target", lambda value: value != "absent", "ignores 'target'")
    ],
}


def why_release_differs(modules: Modules, name: str, parameters: Mapping[str, Any]) -> str | None:
    """For a resource of a type whose port may otherwise stand in."""
    for last, attribute, shows, behaviour in _DIFFERENCES.get(name, ()):
        if attribute not in parameters or not shows(parameters[attribute]):
            continue
        if (path := modules.ruby_type(name)) and (module := modules.owner(path)):
            release = modules.release(module)[1]
            if release_numbers(release) <= last:
                return f"{module} {release} {behaviour}"
    return None


def release_numbers(release: str) -> tuple[int, ...]:
    return tuple(int(part) for part in release.partition("-")[0].split("."))
