"""Merging the fragments of a `concat_file` that are YAML or JSON."""

import json
import re
from typing import Any

from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.spec import CheckedResource
from orchestrator.language.values import PuppetError


def merged(file: CheckedResource, fragments: list[tuple[CheckedResource, bytes]]) -> bytes:
    form = file.params["format"]
    result: Any = [] if "array" in form else {}
    for fragment, content in fragments:
        try:
            data = _parse(content, form)
            if "array" in form:
                result.append(data)
            elif data is not None and not isinstance(data, dict | list):
                raise BadValueError("is neither a hash nor an array")
            elif data:
                result = _merge(result, data, file.params["force"], "") if result else data
        except BadValueError as bad:
            raise fragment.error(f"its content for {file.source.ref} {bad}") from None
    return _dump(result, form).encode("utf-8", "backslashreplace")


def _parse(content: bytes, form: str) -> Any:
    from orchestrator.language.formats.ruby_yaml import load

    try:
        return load(content.decode()) if form == "yaml" else json.loads(content)
    except (PuppetError, ValueError) as error:
        # The parsers' own messages quote the content, which may be a secret.
        line = re.search(r"\bline \d+", str(error))
        where = f" at {line[0]}" if line else ""
        raise BadValueError(f"is not valid {form[:4].upper()}{where}") from None


def _merge(first: Any, second: Any, force: bool, key: str) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {
            name: _merge(first[name], value, force, f"{key}/{name}") if name in first else value
            for name, value in second.items()
        }
    if isinstance(first, list) and isinstance(second, list):
        if not (first and second):
            return first or second
        return list({_identity(item): item for item in first + second}.values())
    if not key:
        raise BadValueError("mixes a hash with an array")
    if _identity(first) != _identity(second) and not force:
        raise BadValueError(
            f"gives the key '{key[1:]}' a second value; `force => true` keeps the first"
        )
    return first


def _identity(value: Any) -> str:
    """Equal for equal data. Unlike `==`, it tells 1 from true."""
    if isinstance(value, dict):
        return f"hash {sorted((repr(key), _identity(item)) for key, item in value.items())}"
    return repr([_identity(item) for item in value] if isinstance(value, list) else value)


def _dump(data: Any, form: str) -> str:
    if form == "yaml":
        from orchestrator.language.formats.ruby_yaml import dump

        return dump(data)
    if form.endswith("pretty"):
        return json.dumps(data, ensure_ascii=False, indent=2)
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
