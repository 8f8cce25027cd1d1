"""stdlib's functions on hashes, and for choosing among values."""

from contextlib import suppress
from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.function import Block, BreakSignal
from orchestrator.language.functions.iteration import check_arity, items_of, keyed_items
from orchestrator.language.functions.navigation import DigError, dig
from orchestrator.language.functions.registry import stdlib_function
from orchestrator.language.values import PuppetError, flatten, hash_key, is_integer, ruby

_HASH_OR_NOTHING = "Variant[Hash, Undef, String[0, 0]]"
_NO_ENTRY = object()


@stdlib_function("pick", pure=True)
def pick(*candidates: Any) -> Any:
    for candidate in candidates:
        if candidate is not None and candidate != "":
            return candidate
    raise PuppetError("pick(): must receive at least one non empty value")


@stdlib_function("pick_default", "Any, Any*", legacy=True, pure=True)
def pick_default(*candidates: Any) -> Any:
    return next((candidate for candidate in candidates if candidate != ""), "")


@stdlib_function("has_key", "Hash, Any", legacy=True, pure=True)
def has_key(entries: dict[Any, Any], key: Any) -> bool:
    return entries.get(hash_key(key), _NO_ENTRY) is not _NO_ENTRY


@stdlib_function("merge", f"{_HASH_OR_NOTHING}*", pure=True)
def merge(*hashes: Any) -> dict[Any, Any]:
    return {key: item for entries in hashes if entries for key, item in entries.items()}


@stdlib_function("merge", "Iterable", block="required", pure=True)
def merge_results(iterable: Any, block: Block) -> dict[Any, Any]:
    count = check_arity("merge", block, 2, 3)
    merged: dict[Any, Any] = {}
    calls = keyed_items(iterable) if count == 3 else ([item] for item in items_of(iterable))
    with suppress(BreakSignal):
        for arguments in calls:
            if isinstance(result := block(merged, *arguments), dict):
                merged = merged | result
    return merged


@stdlib_function(
    "deep_merge", f"{_HASH_OR_NOTHING}, {_HASH_OR_NOTHING}, {_HASH_OR_NOTHING}*", pure=True
)
def deep_merge(*hashes: Any) -> dict[Any, Any]:
    merged: dict[Any, Any] = {}
    for entries in filter(None, hashes):
        for key, item in entries.items():
            both_hashes = isinstance(item, dict) and isinstance(merged.get(key), dict)
            merged[key] = deep_merge(merged[key], item) if both_hashes else item
    return merged


@stdlib_function("delete_values", "Hash, Any", legacy=True, pure=True)
def delete_values(entries: dict[Any, Any], unwanted: Any) -> dict[Any, Any]:
    return {key: item for key, item in entries.items() if not ruby.equal(item, unwanted)}


@stdlib_function("nested_values", "Hash", pure=True)
def nested_values(entries: dict[Any, Any]) -> list[Any]:
    groups = (
        nested_values(item) if isinstance(item, dict) else [item] for item in entries.values()
    )
    return [value for group in groups for value in group]


@stdlib_function("hash", "Array", pure=True)
def hash_(items: list[Any]) -> Any:
    return types.new(types.parse("Hash"), [flatten(items)])


@stdlib_function("join_keys_to_values", "Hash, String", legacy=True, pure=True)
def join_keys_to_values(entries: dict[Any, Any], separator: str) -> list[str]:
    return [
        ruby.to_s(key) + ("" if value == "undef" else separator + ruby.to_s(item))
        for key, value in entries.items()
        for item in (value if isinstance(value, list) else [value])
    ]


def dig_leniently(data: Any, keys: list[Any]) -> Any:
    """As `dig`, but an index may be a string, and a wrong turn gives undef."""
    for key in keys:
        if isinstance(data, list) and not is_integer(key):
            key = ruby.parse_integer(ruby.to_s(key))
        try:
            data = dig(data, key)
        except DigError:
            return None
    return data


@stdlib_function("dig44", "Collection, Array, Any?", legacy=True, pure=True)
def dig44(data: Any, path: list[Any], default: Any = None) -> Any:
    found = dig_leniently(data, path)
    return default if found is None else found


@stdlib_function("try_get_value", "Any, String?, Any?, String?", legacy=True, pure=True)
def try_get_value(data: Any, path: str = "", default: Any = None, separator: str = "/") -> Any:
    return dig44(data, path.split(separator or "/") if path else [], default)
