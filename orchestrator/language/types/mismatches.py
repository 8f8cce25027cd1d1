"""Says why a value is not of a type, down to the entry that is at fault."""

import math
from typing import Any

from orchestrator.language.formats.text import quote, to_string
from orchestrator.language.types.bounds import Bounds
from orchestrator.language.types.containers import (
    CollectionType,
    HashType,
    SequenceType,
    StructType,
)
from orchestrator.language.types.inference import infer, kind_name, with_article
from orchestrator.language.types.printing import type_text
from orchestrator.language.types.scalars import UNDEF, EnumType, PatternType
from orchestrator.language.types.unions import Alias, alternatives
from orchestrator.language.values import Type


def mismatch(expected: Type, value: Any) -> str:
    options = alternatives(expected)
    built_in = isinstance(expected, Alias) and expected.built_in
    if isinstance(value, (list, dict)) and not built_in:
        shapes = (SequenceType,) if isinstance(value, list) else (HashType, StructType)
        alike = [option for option in options if isinstance(option, shapes)]
        if len(alike) == 1 and (inside := _inner_mismatch(alike[0], value)):
            return inside
    defined = [option for option in options if option != UNDEF]
    if isinstance(value, str) and any(
        isinstance(each, (EnumType, PatternType)) for each in defined
    ):
        undef = "an undef value or " if len(defined) < len(options) else ""
        wanted = defined[0] if undef and len(defined) == 1 else expected
        return f"expects {undef}a match for {wanted}, got {quote(value)}"
    got = kind_name(value)
    if any(
        option.name in (got, "Numeric" if got in ("Integer", "Float") else got)
        for option in options
    ):
        return f"expects {with_article(str(expected))} value, got {infer(value)}"
    if isinstance(expected, Alias):
        return f"expects {with_article(type_text(expected))} value, got {got}"
    names = list(dict.fromkeys(option.name for option in options)) or [expected.name]
    if len(names) == 1:
        return f"expects {with_article(names[0])} value, got {got}"
    listed = " or ".join(names) if len(names) == 2 else f"{', '.join(names[:-1])}, or {names[-1]}"
    return f"expects a value of type {listed}, got {got}"


def _inner_mismatch(expected: CollectionType, value: Any) -> str | None:
    entries: list[tuple[str, Type, Any]] = []
    if isinstance(expected, StructType):
        for key, member in expected.members.items():
            if key in value:
                entries.append((f"entry {quote(key)}", member.type, value[key]))
            elif not member.optional:
                return f"expects a value for key {quote(key)}"
        for key in value:
            if key not in expected.members:
                return f"unrecognized key {quote(to_string(key))}"
    elif not expected.sizes.holds(len(value)):
        return f"expects size to be {_size_text(expected.sizes)}, got {len(value)}"
    elif isinstance(expected, HashType):
        for key, item in value.items():
            entry = f"entry {quote(to_string(key))}"
            entries += (f"key of {entry}", expected.key, key), (entry, expected.value, item)
    elif isinstance(expected, SequenceType):
        entries += ((f"index {at}", expected.at(at), item) for at, item in enumerate(value))
    for place, kind, item in entries:
        if not kind.is_instance(item):
            return f"{place} {mismatch(kind, item)}"
    return None


def _size_text(size: Bounds) -> str:
    if size.low == size.high:
        return str(size.low)
    if size.high == math.inf:
        return f"at least {size.low}"
    return f"between {size.low} and {size.high}" if size.low else f"at most {size.high}"
