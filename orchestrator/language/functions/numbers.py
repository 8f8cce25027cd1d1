"""Functions that round and compare."""

import math
import re
from functools import cmp_to_key, partial
from typing import Any

from orchestrator.language import values
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.language.functions.collections import sort_key
from orchestrator.language.functions.registry import function
from orchestrator.language.values import PuppetError, ruby


def _finite(name: str, value: Any) -> float:
    number: float | None = ruby.parse_float(value) if isinstance(value, str) else value
    if number is None or not math.isfinite(number):
        raise PuppetError(f"{name}(): cannot convert {ruby.inspect(value)} to a number")
    return number


@function("abs", "Variant[Numeric, String]", pure=True)
def abs_(value: Any) -> float:
    is_whole = isinstance(value, str) and re.fullmatch(r"-?[0-9]+", value)
    return abs(int(value) if is_whole else _finite("abs", value))


@function("ceiling", "Variant[Numeric, String]", pure=True)
def ceiling(value: Any) -> int:
    return math.ceil(_finite("ceiling", value))


@function("floor", "Variant[Numeric, String]", pure=True)
def floor(value: Any) -> int:
    return math.floor(_finite("floor", value))


@function("round", "Numeric", pure=True)
def round_(value: float) -> int:
    return (
        value
        if isinstance(value, int)
        else int(_finite("round", value) + math.copysign(0.5, value))
    )


@function("compare", "String, String, Boolean?", pure=True)
def compare_strings(left: str, right: str, ignore_case: bool = True) -> int:
    return values.compare(left, right) if ignore_case else ruby.order(left, right)


_COMPARABLE = "Variant[Numeric, SemVer, Timespan, Timestamp]"
function("compare", f"{_COMPARABLE}, {_COMPARABLE}", pure=True)(ruby.order)


def _loose_order(left: Any, right: Any) -> int:
    """As numbers if both look like numbers, and else as text."""
    if values.is_number(left) and values.is_number(right):
        return ruby.order(left, right)
    texts = ruby.to_s(left), ruby.to_s(right)
    if all(re.fullmatch(r"-?\d+([._eE]\d+)?", text) for text in texts):
        return ruby.order(*map(ruby.to_f, texts))
    return ruby.order(*texts)


def _extreme(name: str, site: CallSite, *candidates: Any, block: Block | None = None) -> Any:
    if len(candidates) == 1 and isinstance(candidates[0], list):
        candidates = tuple(candidates[0])
    if not candidates:
        raise PuppetError(f"'{name}' needs at least one value")
    # Puppet 7 compares versions and times as text.
    is_ordered = all(isinstance(each, values.Ordered) for each in candidates)
    is_ordered = is_ordered and len({*map(type, candidates)}) == 1
    order = ruby.order if is_ordered and site.host.server.major_version >= 8 else _loose_order
    key = sort_key(name, block) if block else cmp_to_key(order)
    return max(candidates, key=key) if name == "max" else min(candidates, key=key)


function("max", block="optional", context=True, pure=True)(partial(_extreme, "max"))
function("min", block="optional", context=True, pure=True)(partial(_extreme, "min"))
