"""stdlib's functions on arrays, some of which take a hash or a string too."""

import re
from collections.abc import Callable, Iterator
from functools import cmp_to_key
from itertools import islice
from typing import Any

from orchestrator.language import limits
from orchestrator.language.evaluation.function import Block
from orchestrator.language.functions.collections import distinct
from orchestrator.language.functions.iteration import check_arity, items_of
from orchestrator.language.functions.patterns import source_of
from orchestrator.language.functions.registry import port, stdlib_function
from orchestrator.language.functions.stdlib.strings import str2bool
from orchestrator.language.values import PuppetError, Regexp, fingerprint, flatten, is_true, ruby


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@stdlib_function("any2array", legacy=True, pure=True)
def any2array(*values: Any) -> list[Any]:
    if len(values) != 1:
        return list(values)
    if isinstance(values[0], dict):
        return [part for entry in values[0].items() for part in entry]
    return [] if values[0] == "" else _listed(values[0])


@stdlib_function("concat", "Array, Any, Any*", legacy=True, pure=True)
def concat(*parts: Any) -> list[Any]:
    return [item for part in parts for item in _listed(part)]


@stdlib_function("count", "Collection, Any?", legacy=True, pure=True)
def count(items: Any, wanted: Any = False) -> int:
    items = [list(entry) for entry in items.items()] if isinstance(items, dict) else items
    if wanted is False:
        return sum(item not in (None, "") for item in items)
    return sum(ruby.equal(item, wanted) for item in items)


def _without(collection: Any, unwanted: Callable[[Any], bool]) -> Any:
    if isinstance(collection, dict):
        return {key: item for key, item in collection.items() if not unwanted(key)}
    return [item for item in collection if not unwanted(item)]


@stdlib_function("delete", "Variant[Collection, String], Any", legacy=True, pure=True)
def delete(collection: Any, unwanted: Any) -> Any:
    if not isinstance(collection, str):
        return _without(collection, lambda x: any(ruby.equal(x, y) for y in _listed(unwanted)))
    for text in _listed(unwanted):
        collection = collection.replace(ruby.to_s(text), "")
    return collection


def _matcher(source: str) -> Callable[[Any], bool]:
    pattern = Regexp(source)
    return lambda item: isinstance(item, str) and pattern.search(item) is not None


@stdlib_function("delete_regex", "Collection, Any", legacy=True, pure=True)
def delete_regex(collection: Any, patterns: Any) -> Any:
    for pattern in _listed(patterns):
        collection = _without(collection, _matcher(rf"\b{ruby.to_s(pattern)}\b"))
    return collection


@stdlib_function("grep", "Array, Variant[String, Regexp]", legacy=True, pure=True)
def grep(items: list[Any], pattern: Any) -> list[Any]:
    return list(filter(_matcher(source_of(pattern)), items))


@stdlib_function("reject", "Array, Variant[String, Regexp]", legacy=True, pure=True)
def reject(items: list[Any], pattern: Any) -> Any:
    return _without(items, _matcher(source_of(pattern)))


@stdlib_function("delete_at", r"Array, Variant[Integer, Pattern[/\A\d+\z/]]", pure=True)
def delete_at(items: list[Any], place: int | str) -> list[Any]:
    index = int(place)
    if index >= len(items):
        raise PuppetError("delete_at(): Given index exceeds size of array given")
    return [item for at, item in enumerate(items) if index not in (at, at - len(items))]


@stdlib_function("delete_undef_values", "Collection", pure=True)
def delete_undef_values(collection: Any) -> Any:
    if isinstance(collection, dict):
        return {key: item for key, item in collection.items() if item is not None}
    return [item for item in collection if item is not None]


@stdlib_function("difference", "Array, Array", pure=True)
def difference(items: list[Any], others: list[Any]) -> list[Any]:
    unwanted = set(map(fingerprint, others))
    return [item for item in items if fingerprint(item) not in unwanted]


@stdlib_function("intersection", "Array, Array", pure=True)
def intersection(items: list[Any], others: list[Any]) -> list[Any]:
    wanted = set(map(fingerprint, others))
    return distinct(item for item in items if fingerprint(item) in wanted)


@stdlib_function("union", "Array, Array, Array*", pure=True)
def union(*arrays: list[Any]) -> list[Any]:
    return distinct(concat(*arrays))


@stdlib_function("member", "Array, Variant[String, Integer, Array[Any, 1]]", legacy=True, pure=True)
def member(items: list[Any], wanted: Any) -> bool:
    return not difference(_listed(wanted), items)


def _affix(collection: Any, before: str, after: str) -> Any:
    if isinstance(collection, dict):
        return {before + ruby.to_s(key) + after: item for key, item in collection.items()}
    return [before + ruby.to_s(ruby.legacy_form(item)) + after for item in collection]


@stdlib_function("prefix", "Collection, String?", legacy=True, pure=True)
def prefix(collection: Any, text: str = "") -> Any:
    return _affix(collection, text, "")


@stdlib_function("suffix", "Collection, String?", legacy=True, pure=True)
def suffix(collection: Any, text: str = "") -> Any:
    return _affix(collection, "", text)


@stdlib_function("reverse", "Variant[Array, String]", legacy=True, pure=True)
def reverse(items: Any) -> Any:
    return items[::-1]


@port("stdlib::sort_by", "Variant[Collection, String]", block="required", pure=True)
def sort_by(collection: Any, block: Block) -> Any:
    is_hash = isinstance(collection, dict)
    check_arity("stdlib::sort_by", block, *((1, 2) if is_hash else (1,)))
    rank = cmp_to_key(ruby.order)
    items = sorted(
        items_of(collection),
        key=lambda item: rank(block(*item) if block.arity == 2 else block(item)),
    )
    if isinstance(collection, str):
        return "".join(items)
    return dict(items) if is_hash else items


@stdlib_function("shuffle", "Variant[Array, String]", legacy=True)
def shuffle(items: Any) -> Any:
    import random

    shuffled = random.sample(items, len(items))
    return "".join(shuffled) if isinstance(items, str) else shuffled


@stdlib_function("zip", "Array, Array, Variant[Boolean, String]?", legacy=True, pure=True)
def zip_(items: list[Any], others: list[Any], flat: Any = False) -> list[Any]:
    pairs = [list(pair) for pair in zip(items, others + [None] * len(items), strict=False)]
    return flatten(pairs) if is_true(flat) and str2bool(flat) else pairs


@stdlib_function("values_at", "Array, Any", pure=True)
def values_at(items: list[Any], places: Any) -> list[Any]:
    picked = []
    for place in map(ruby.to_s, flatten([places])):
        match = re.fullmatch(r"([0-9]+)(?:(\.\.\.?|-)([0-9]+))?", place)
        if not match:
            raise PuppetError(f"values_at(): Unknown format of given index '{place}'")
        first, last = int(match[1]), int(match[3] or match[1])
        if not first <= last < len(items):
            raise PuppetError(f"values_at(): The index '{place}' is not within the array")
        picked += items[first : last + (match[2] != "...")]
    return [item for item in picked if item is not None]


def _successor(text: str) -> str:
    """The next string as on an odometer: `az` to `ba`, `web09` to `web10`, `z` to `aa`."""
    chars = list(text)
    wheels = [at for at, char in enumerate(chars) if char.isascii() and char.isalnum()]
    for at in reversed(wheels or [len(chars) - 1]):
        wrapped = {"z": "a", "Z": "A", "9": "0"}.get(chars[at])
        chars[at] = wrapped or chr(ord(chars[at]) + 1)
        if not wrapped:
            return "".join(chars)
    chars.insert(wheels[0], chars[wheels[0]].replace("0", "1"))
    return "".join(chars)


def _strings_between(text: str, last: str) -> Iterator[str]:
    if text > last:
        return
    yield text
    while text and text != last:
        text = chr(ord(text) + 1) if len(text) == len(last) == 1 else _successor(text)
        if len(text) > len(last):
            return
        yield text


@stdlib_function("range", "Scalar, Scalar, Scalar?", legacy=True, pure=True)
def range_(first: Any, last: Any, step: Any = 1) -> list[Any]:
    stride = abs(ruby.to_i(step))
    if not stride:
        raise PuppetError("range(): The step must not be zero")
    if re.fullmatch("[0-9]+", ruby.to_s(first)):
        numbers = range(ruby.to_i(first), ruby.to_i(last) + 1, stride)
        limits.check_count(len(numbers))
        return list(numbers)
    strings = _strings_between(ruby.to_s(first), ruby.to_s(last))
    return limits.sized(list(islice(strings, limits.MOST_ITEMS + 1)))[::stride]


@stdlib_function("range", "String", pure=True)
def range_of_text(text: str) -> list[Any]:
    match = re.fullmatch(r"(\w+)(\.\.\.?|-)(\w+)", text)
    if not match:
        raise PuppetError(f"range(): Unable to compute a range from '{text}'")
    items = range_(match[1], match[3])
    return items[:-1] if match[2] == "..." else items
