"""`Deferred` values: calls that the runner makes on the target, at their resource's turn."""

from collections.abc import Iterator
from typing import Any

from orchestrator.catalog.spec import CheckedResource
from orchestrator.language.catalog_json import value_to_data
from orchestrator.language.formats.text import to_string
from orchestrator.language.values import Deferred, Sensitive
from orchestrator.language.values.marks import is_marked, unmarked

# The runner's deferred.py has their code. Any other function is called in the Ruby helper.
FUNCTIONS = (
    *("base64", "chomp", "downcase", "file", "find_file", "join", "md5", "sha1", "sha256"),
    *("sprintf", "strip", "to_json", "unwrap", "upcase", "$facts"),
)
# The controller cannot check a value that it never sees, so only free text may be deferred.
# True where that text must be one line.
ATTRIBUTES = {
    ("concat_fragment", "content"): False,
    ("exec", "command"): False,
    ("file", "content"): False,
    ("file_line", "line"): True,
    ("ini_setting", "value"): True,
    ("ini_subsetting", "value"): True,
    ("notify", "message"): False,
    ("user", "password"): True,
}
# Takes the value's place in the controller's checks.
STAND_IN = "/deferred"
_GUIDE = "docs/run.md lists what can be deferred."


def is_deferred(value: Any) -> bool:
    return isinstance(value.value if isinstance(value, Sensitive) else value, Deferred)


def functions_called(value: Any) -> Iterator[str]:
    match value:
        case Deferred():
            yield value.name
            yield from functions_called(value.arguments)
        case Sensitive():
            yield from functions_called(value.value)
        case list() | dict():
            for item in value.values() if isinstance(value, dict) else value:
                yield from functions_called(item)


def holds_call(value: Any) -> bool:
    return not isinstance(value, str) and any(functions_called(value))


def is_ported(function: str) -> bool:
    return function.removeprefix("stdlib::") in FUNCTIONS


def can_defer(type_name: str, attribute: str, value: Any) -> bool:
    return is_deferred(value) and (type_name, attribute) in ATTRIBUTES


def defer(declared: CheckedResource, attribute: str, value: Any) -> str:
    """Note the call that gives an attribute its value, and return what stands in for it."""
    one_line = ATTRIBUTES.get((declared.type.name, attribute))
    if one_line is None or declared.platform == "windows":
        where = " on Windows" if one_line is not None else ""
        raise declared.error(f"'{attribute}' cannot be Deferred{where}", attribute, _GUIDE)

    def encode(value: Any, secret: bool) -> dict[str, Any]:
        if is_marked(value):
            declared.sensitive.add(attribute)
            secret, value = True, unmarked(value)
        match value:
            case Sensitive():
                declared.sensitive.add(attribute)
                return encode(value.value, secret=True)
            case Deferred(name=name):
                arguments = [encode(each, secret) for each in value.arguments]
                return {"call": name.removeprefix("stdlib::"), "arguments": arguments}
            case list():
                return {"array": [encode(each, secret) for each in value]}
            case dict():
                return {
                    "hash": {unmarked(to_string(key)): encode(value[key], secret) for key in value}
                }
            case None | bool() | int() | float():
                return {"value": value}
        if secret:
            declared.secrets.add(to_string(value))
        return {"value": to_string(value)}

    call = encode(value, secret=False)
    if not all(map(is_ported, functions_called(value))):
        call = {"in_ruby": value_to_data(value, reveal=True)}
    declared.deferred[attribute] = {**call, "one_line": one_line}
    return STAND_IN
