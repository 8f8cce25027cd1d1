"""The functions that a `Deferred` value may call on the target."""

import base64
import hashlib
import json
import os
import re
from typing import Any, Callable, Dict, List, Optional

from .errors import Failure, Unusable
from .files.store import bytes_of, text_of
from .host import Host
from .provider import Resource


def _text(value: Any) -> str:
    if isinstance(value, (list, dict)):
        raise TypeError("a collection is no text")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _flatten(value: Any) -> List[Any]:
    return [x for item in value for x in _flatten(item)] if isinstance(value, list) else [value]


def _base64(action: str, text: str, method: str = "default") -> str:
    if action == "decode":
        return text_of(base64.urlsafe_b64decode(text))
    encoders: Dict[Any, Callable[[bytes], bytes]] = {
        ("encode", "default"): lambda data: re.sub(b"(.{1,60})", b"\\1\n", base64.b64encode(data)),
        ("encode", "strict"): base64.b64encode,
        ("encode", "urlsafe"): base64.urlsafe_b64encode,
    }
    return encoders[action, method](bytes_of(text)).decode()


def _sprintf(template: str, *values: Any) -> str:
    return template % tuple(each if type(each) in (int, float) else _text(each) for each in values)


def _find_file(*paths: Any) -> Optional[str]:
    if not all(path.startswith("/") for path in _flatten(list(paths))):
        raise Failure("a Deferred function reads files on the target, by absolute path")
    return next(filter(os.path.exists, _flatten(list(paths))), None)


def _functions(host: Host) -> Dict[str, Any]:
    def read(*paths: str) -> str:
        found = _find_file(*paths)
        if found is None:
            raise Unusable(f"the file {' or '.join(paths)} does not exist")
        return text_of(host.files.read(found))

    def fact(*keys: Any) -> Any:
        value: Any = host.facts
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else value and value[key]
        return value

    return {
        "$facts": fact,
        "base64": _base64,
        "chomp": lambda text: re.sub(r"(\r\n|\n|\r)\Z", "", text),
        "downcase": str.lower,
        "file": read,
        "find_file": _find_file,
        "join": lambda items, separator="": separator.join(map(_text, _flatten(items))),
        "md5": lambda text: hashlib.md5(bytes_of(text)).hexdigest(),
        "sha1": lambda text: hashlib.sha1(bytes_of(text)).hexdigest(),
        "sha256": lambda text: hashlib.sha256(bytes_of(text)).hexdigest(),
        "sprintf": _sprintf,
        "strip": lambda text: text.strip(" \t\n\v\f\r\0"),
        "to_json": lambda value: json.dumps(value, separators=(",", ":"), ensure_ascii=False),
        "unwrap": lambda value: value,
        "upcase": str.upper,
    }


def resolve(resource: Resource, calls: Dict[str, Dict[str, Any]], host: Host) -> None:
    """Put each call's result in the place of its attribute's stand-in."""
    functions = _functions(host)

    def evaluate(node: Dict[str, Any]) -> Any:
        if "array" in node:
            return [evaluate(item) for item in node["array"]]
        if "hash" in node:
            return {key: evaluate(item) for key, item in node["hash"].items()}
        if "call" not in node:
            return node["value"]
        arguments = [evaluate(argument) for argument in node["arguments"]]
        try:
            return functions[node["call"]](*arguments)
        except (TypeError, ValueError, LookupError, AttributeError):
            raise Failure(f"the Deferred '{node['call']}' cannot take these arguments") from None

    for attribute, call in calls.items():
        if "in_ruby" in call:
            value, is_sensitive = host.notes["ruby"].call(resource, call["in_ruby"])
            if is_sensitive:
                resource.sensitive = [*resource.sensitive, attribute]
        else:
            value = evaluate(call)
        if value is None or isinstance(value, (list, dict)):
            raise Failure(f"the Deferred value of '{attribute}' is not a string")
        text = _text(value)
        if call["one_line"] and re.search("[\r\n\0]", text):
            raise Failure(f"the Deferred value of '{attribute}' must be one line: chomp it")
        is_content = isinstance(resource.params[attribute], dict)
        resource.params[attribute] = host.contents.hold(bytes_of(text)) if is_content else text
