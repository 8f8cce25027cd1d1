"""Functions that reach into data, and that chain on whether it was there."""

import re
from operator import attrgetter
from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.function import Block
from orchestrator.language.functions.registry import function
from orchestrator.language.types.rich import ErrorValue
from orchestrator.language.values import PuppetError, Sensitive, hash_key, is_integer, ruby

_SEGMENT = r"""\s*"[^"]+"\s*|\s*'[^']+'\s*|[^'".]+"""


class DigError(PuppetError):
    def __init__(self, problem: str, code: str, path: list[Any], culprit: dict[str, Any]) -> None:
        (found,) = culprit.values()
        super().__init__(f"The given data {problem} at {ruby.inspect(path)}, got '{found}'")
        self.value = ErrorValue(str(self), "SLICE_ERROR", {"walked_path": path, **culprit}, code)


@function("dig", "Optional[Collection], Any*", pure=True)
def dig(data: Any, *keys: Any) -> Any:
    for depth, key in enumerate(keys):
        if data is None or key is None:
            return None
        if isinstance(data, dict):
            data = data.get(hash_key(key))
        elif not isinstance(data, list):
            problem, culprit = "does not contain a Collection", {"value_type": types.infer(data)}
            raise DigError(problem, "EXPECTED_COLLECTION", list(keys[:depth]), culprit)
        elif is_integer(key):
            data = data[key] if -len(data) <= key < len(data) else None
        else:
            problem, culprit = "requires an Integer index", {"index_type": types.infer(key)}
            raise DigError(problem, "EXPECTED_INTEGER_INDEX", list(keys[: depth + 1]), culprit)
    return data


def split_dotted(path: str) -> list[str | int]:
    """The keys of `a.0."b.c"`. Digits are an index unless they are quoted."""
    segments: list[str] = re.findall(_SEGMENT, path)
    if ".".join(segments) != path:
        raise PuppetError(f"Syntax error in dotted-navigation string '{path}'")
    keys: list[str | int] = []
    for segment in map(str.strip, segments):
        if segment.startswith(("'", '"')):
            keys.append(segment[1:-1])
        else:
            keys.append(int(segment) if re.fullmatch(r"[-+]?[0-9]+", segment) else segment)
    return keys


@function("get", "Any, String, Any?", block="optional", pure=True)
def get(data: Any, path: str, default: Any = None, block: Block | None = None) -> Any:
    try:
        found = dig(data, *split_dotted(path))
    except DigError as error:
        if block is None:
            raise
        return block(error.value)
    return default if found is None else found


@function("then", "Any", block="required", pure=True)
def then(value: Any, block: Block) -> Any:
    return None if value is None else block(value)


@function("lest", "Any", block="required", pure=True)
def lest(value: Any, block: Block) -> Any:
    return block() if value is None else value


@function("with", block="required", pure=True)
def with_(*arguments: Any, block: Block) -> Any:
    return block(*arguments)


@function("unwrap", "Any", block="optional", pure=True)
def unwrap(value: Any, block: Block | None = None) -> Any:
    plain = value.value if isinstance(value, Sensitive) else value
    return block(plain) if block else plain


# `$uri.host` is a call like any other, so each attribute of an object is a function.
_ATTRIBUTES = {
    "URI": "scheme userinfo host port path query fragment opaque",
    "Deferred": "name arguments",
    "Error": "msg kind details issue_code",
}
for _owner, _names in _ATTRIBUTES.items():
    for _name in _names.split():
        function(_name, _owner, pure=True, origin="attribute")(attrgetter(_name))
function("message", "Error", pure=True, origin="attribute")(attrgetter("msg"))
