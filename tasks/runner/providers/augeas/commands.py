"""Running `changes` and `onlyif`, as orchestrator/catalog/types/augeas_commands.py gives them."""

import operator
import re
from typing import Any, Callable, Dict, List

from ...errors import Failure
from .library import Handle

_TESTS: Dict[str, Callable[[Any, Any], object]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=~": lambda text, pattern: re.search(pattern, text, re.MULTILINE),
    "include": operator.contains,
    "not_include": lambda found, wanted: wanted not in found,
}
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?$")


def holds(handle: Handle, condition: Dict[str, Any]) -> bool:
    subject, path, test = condition["of"], condition["path"], condition["test"]
    found: Any
    operand = condition["operand"]
    if subject == "get":
        found = handle.get(path) or ""
        if test[0] in "<>" and _NUMBER.match(found) and _NUMBER.match(operand):
            found, operand = float(found), float(operand)
    else:
        try:
            nodes = handle.match(path)
        except Failure as error:
            raise Failure(f"'onlyif' failed: {error}") from None
        found = {"size": len(nodes), "match": nodes}.get(subject)
        if subject == "values":
            found = [handle.get(node) for node in nodes]
    return bool(_TESTS[test](found, operand))


def run_changes(handle: Handle, changes: List[List[str]], detailed: bool) -> None:
    for number, (name, *arguments) in enumerate(changes, 1):
        if _run(handle, name, arguments) < 0:
            raise Failure(f"line {number} of 'changes' failed: {handle.error(detailed)}")


def _run(handle: Handle, name: str, arguments: List[str]) -> int:
    if name == "touch":
        count = handle.call("match", arguments[0], None)
        return count or handle.call("set", arguments[0], None)
    if name == "ins":
        label, where, path = arguments
        return handle.call("insert", path, label, int(where == "before"))
    # These end in a null pointer: no value, or for defnode no answer whether the node is new.
    with_null = {"clear": "set", "clearm": "setm", "defnode": "defnode"}
    if name in with_null:
        return handle.call(with_null[name], *arguments, None)
    return handle.call(name, *arguments)
