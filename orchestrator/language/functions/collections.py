"""Functions on arrays and hashes."""

from collections.abc import Callable, Iterable
from functools import cmp_to_key
from typing import Any

from orchestrator.language import limits, types, values
from orchestrator.language.evaluation.function import Block
from orchestrator.language.functions.iteration import check_arity, items_of
from orchestrator.language.functions.registry import function
from orchestrator.language.values import Binary, PuppetError, Sensitive, ruby


@function("length size", "Variant[Collection, String, Binary]", pure=True)
def length(value: Any) -> int:
    return len(value.data if isinstance(value, Binary) else value)


@function(
    "empty", "Variant[Collection, String, Undef, Numeric, Sensitive[String], Binary]", pure=True
)
def empty(value: Any) -> bool:
    if isinstance(value, Sensitive):
        value = value.value
    return value is None or (not values.is_number(value) and length(value) == 0)


@function("keys", "Hash", pure=True)
def keys(entries: dict[Any, Any]) -> list[Any]:
    return list(entries)


@function("values", "Hash", pure=True)
def values_(entries: dict[Any, Any]) -> list[Any]:
    return list(entries.values())


@function("flatten", pure=True)
def flatten(*items: Any) -> list[Any]:
    limits.check_nesting(list(items))
    return values.flatten(items)


function("join", "Array, String?", pure=True)(ruby.join)


def sort_key(name: str, block: Block) -> Callable[[Any], Any]:
    """A sort key from a block that compares two values."""
    check_arity(name, block, 2)

    def order(left: Any, right: Any) -> int:
        result = block(left, right)
        if not values.is_number(result):
            raise PuppetError(
                f"The block of '{name}' must give a number, got {types.label(result)}"
            )
        return ruby.order(result, 0)

    return cmp_to_key(order)


@function("sort", "Variant[Array, String]", block="optional", pure=True)
def sort(items: Any, block: Block | None = None) -> Any:
    if block is None and all(isinstance(item, str) for item in items):
        ordered = sorted(items)
    else:
        ordered = sorted(items, key=sort_key("sort", block) if block else cmp_to_key(ruby.order))
    return "".join(ordered) if isinstance(items, str) else ordered


def distinct(items: Iterable[Any], identity: Block | None = None) -> list[Any]:
    first: dict[Any, Any] = {}
    for item in items:
        first.setdefault(values.fingerprint(identity(item) if identity else item), item)
    return list(first.values())


@function("unique", "Iterable", block="optional", pure=True)
def unique(iterable: Any, block: Block | None = None) -> Any:
    if not isinstance(iterable, dict):
        items = distinct(items_of(iterable), block)
        return "".join(items) if isinstance(iterable, str) else items
    groups: dict[Any, list[Any]] = {}
    for key, item in iterable.items():
        groups.setdefault(values.fingerprint(block(item) if block else item), []).append(key)
    return {
        values.hash_key(group): distinct(iterable[key] for key in group)
        for group in groups.values()
    }
