"""Dotted keys, such as `users.0."first.name"`."""

import re
from functools import lru_cache
from typing import Any

from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.types import label
from orchestrator.language.values import PuppetError, hash_key

Segments = tuple[str | int, ...]

_SEGMENT = r"""\s*"[^"]+"\s*|\s*'[^']+'\s*|[^'".]+"""
_DOTTED = re.compile(rf"(?:{_SEGMENT})(?:\.(?:{_SEGMENT}))*")


@lru_cache(maxsize=8192)
def split_key(key: str) -> tuple[str, Segments]:
    """The name to look up, and the way into its value."""
    if not any(special in key for special in ".'\""):
        return key, ()
    if not _DOTTED.fullmatch(key):
        raise PuppetError(f"Syntax error in the key '{key}'")
    root, *rest = (_segment(text.strip()) for text in re.findall(_SEGMENT, key))
    return str(root), tuple(rest)


def _segment(text: str) -> str | int:
    if text.startswith(("'", '"')):
        return text[1:-1]
    return int(text) if re.fullmatch(r"[+-]?[0-9]+", text) else text


def dig(value: Any, segments: Segments, key: str) -> Any:
    for segment in segments:
        if value is None or value is UNSET:
            return UNSET
        if isinstance(value, list) and isinstance(segment, int):
            value = value[segment] if 0 <= segment < len(value) else UNSET
        elif isinstance(value, dict):
            value = value.get(hash_key(segment), UNSET)
        else:
            raise PuppetError(f"Cannot take '{segment}' from {label(value)}, in the key '{key}'")
    return value
