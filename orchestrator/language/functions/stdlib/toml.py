"""stdlib's `to_toml`, which sorts keys and puts plain values before tables."""

import re
from collections.abc import Iterator
from typing import Any

from orchestrator.language.functions.registry import stdlib_function
from orchestrator.language.functions.stdlib.data import keeping_secret
from orchestrator.language.values import PuppetError, Sensitive, ruby


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]*", key, re.ASCII) else '"' + key.replace('"', r"\"") + '"'


def _lines(table: Any, path: list[str], *, in_array: bool = False) -> Iterator[str]:
    if not isinstance(table, dict) or not all(isinstance(key, str) for key in table):
        raise PuppetError("to_toml(): a table must be a Hash whose keys are Strings")
    plain: list[str] = []
    tables: list[str] = []
    arrays: list[str] = []
    for key, value in sorted(table.items()):
        if isinstance(value, dict):
            tables += _lines(value, [*path, _key(key)])
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            for item in value:
                arrays += _lines(item, [*path, _key(key)], in_array=True)
        else:
            text = ruby.inspect(value)
            if isinstance(value, str):
                text = re.sub(r"\\(?=#[$@{])", "", text)
            plain.append(f"{_key(key)} = {text}\n")
    if in_array:
        yield f"[[{'.'.join(path)}]]\n"
    elif path and (plain or not table):
        yield f"[{'.'.join(path)}]\n"
    yield from (*plain, *tables, *arrays)


@stdlib_function("to_toml", "Hash", pure=True)
def to_toml(data: dict[Any, Any]) -> str | Sensitive:
    return keeping_secret(data, lambda plain: "".join(_lines(plain, [])))
