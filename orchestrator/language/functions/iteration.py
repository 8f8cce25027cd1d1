"""Functions that call a block for each element."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from orchestrator.language import limits
from orchestrator.language.evaluation.function import Block, BreakSignal
from orchestrator.language.functions.registry import function
from orchestrator.language.types.wrappers import elements
from orchestrator.language.values import (
    PuppetError,
    Regexp,
    Type,
    ValueIterator,
    hash_key,
    is_true,
    ruby,
)


def items_of(iterable: Any) -> Iterable[Any]:
    return elements(iterable) or ()


def keyed_items(iterable: Any) -> Iterable[tuple[Any, Any]]:
    return iterable.items() if isinstance(iterable, dict) else enumerate(items_of(iterable))


def check_arity(name: str, block: Block, *allowed: int) -> int:
    """The most arguments, of those allowed, that the block can take."""
    count = max(filter(block.accepts, allowed), default=None)
    if count is None:
        wanted = " or ".join(map(str, allowed))
        raise PuppetError(f"'{name}' expects a block with {wanted} parameter(s), got {block.arity}")
    return count


def _results(name: str, iterable: Any, block: Block) -> Iterator[tuple[Any, Any]]:
    """Each element and what the block makes of it, until the block breaks."""
    count = check_arity(name, block, 1, 2)
    with suppress(BreakSignal):
        if count == 1:
            yield from ((item, block(item)) for item in items_of(iterable))
        elif isinstance(iterable, dict):
            yield from (([key, item], block(key, item)) for key, item in iterable.items())
        else:
            yield from ((item, block(at, item)) for at, item in enumerate(items_of(iterable)))


@function("each", "Iterable", block="required", pure=True)
def each(iterable: Any, block: Block) -> Any:
    for _ in _results("each", iterable, block):
        pass
    return iterable


@function("map", "Iterable", block="required", pure=True)
def map_(iterable: Any, block: Block) -> list[Any]:
    return [result for _, result in _results("map", iterable, block)]


@function("filter", "Iterable", block="required", pure=True)
def filter_(iterable: Any, block: Block) -> Any:
    kept = [item for item, result in _results("filter", iterable, block) if is_true(result)]
    return dict(kept) if isinstance(iterable, dict) else kept


@function("any", "Iterable", block="required", pure=True)
def any_(iterable: Any, block: Block) -> bool:
    return any(is_true(result) for _, result in _results("any", iterable, block))


@function("all", "Iterable", block="required", pure=True)
def all_(iterable: Any, block: Block) -> bool:
    return all(is_true(result) for _, result in _results("all", iterable, block))


@function("group_by", "Collection", block="required", pure=True)
def group_by(collection: Any, block: Block) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for item, result in _results("group_by", collection, block):
        groups.setdefault(hash_key(result), []).append(item)
    return groups


@function("partition", "Collection", block="required", pure=True)
def partition(collection: Any, block: Block) -> list[list[Any]]:
    halves: list[list[Any]] = [[], []]
    for item, result in _results("partition", collection, block):
        halves[not is_true(result)].append(item)
    return halves


@function("reduce", "Iterable, Any?", block="required", pure=True)
def reduce(iterable: Any, *start: Any, block: Block) -> Any:
    check_arity("reduce", block, 2)
    items = iter(items_of(iterable))
    memo = start[0] if start else next(items, None)
    with suppress(BreakSignal):
        for item in items:
            memo = block(memo, item)
    limits.check_nesting(memo)
    return memo


@function("index", "String, Variant[String, Regexp]", pure=True)
def index_in_string(text: str, wanted: str | Regexp) -> int | None:
    if isinstance(wanted, str):
        return text.index(wanted) if wanted in text else None
    match = wanted.search(text)
    return match.start() if match else None


@function("index", "Iterable, Any", pure=True)
def index_of_value(iterable: Any, wanted: Any) -> Any:
    return next((key for key, item in keyed_items(iterable) if ruby.equal(item, wanted)), None)


@function("index", "Iterable", block="required", pure=True)
def index_by_block(iterable: Any, block: Block) -> Any:
    count = check_arity("index", block, 1, 2)
    entries = keyed_items(iterable)
    return next((entry[0] for entry in entries if is_true(block(*entry[-count:]))), None)


@function("slice", "Iterable, Integer[1]", block="optional", pure=True)
def slice_(iterable: Any, size: int, block: Block | None = None) -> Any:
    items = list(items_of(iterable))
    slices = [items[start : start + size] for start in range(0, len(items), size)]
    if block is None:
        return slices
    count = check_arity("slice", block, 1, size)
    filler: Any = [] if isinstance(iterable, dict) else None
    with suppress(BreakSignal):
        for piece in slices:
            block(*([piece] if count == 1 else piece + [filler] * (size - len(piece))))
    return iterable


def _iterate(name: str, items: list[Any], block: Block | None) -> ValueIterator | None:
    if block is None:
        return ValueIterator(items)
    check_arity(name, block, 1)
    each(items, block)
    return None


@function("reverse_each", "Iterable", block="optional", pure=True)
def reverse_each(iterable: Any, block: Block | None = None) -> ValueIterator | None:
    return _iterate("reverse_each", list(items_of(iterable))[::-1], block)


@function("step", "Iterable, Integer[1]", block="optional", pure=True)
def step(iterable: Any, stride: int, block: Block | None = None) -> ValueIterator | None:
    return _iterate("step", list(islice(items_of(iterable), 0, None, stride)), block)


_TREE_OPTIONS = """Struct[{
    container_type => Optional[Type], order => Optional[Enum[depth_first, breadth_first]],
    include_root => Optional[Boolean], include_containers => Optional[Boolean],
    include_values => Optional[Boolean], include_refs => Optional[Boolean]
}]?"""


@function(
    "tree_each", f"Variant[Iterator, Collection], {_TREE_OPTIONS}", block="optional", pure=True
)
def tree_each(tree: Any, options: dict[str, Any] | None = None, block: Block | None = None) -> Any:
    options = options or {}
    container_type: Type | None = options.get("container_type")
    visits = []
    pending: list[tuple[list[Any], Any]] = [([], tree)]
    while pending:
        path, node = pending.pop()
        is_branch = not path or (
            isinstance(node, (list, dict))
            and (container_type is None or container_type.is_instance(node))
        )
        wanted = ["include_containers" if is_branch else "include_values"]
        if all(options.get(key) is not False for key in wanted + ["include_root"] * (not path)):
            visits.append([path, node])
        if is_branch:
            pending += reversed([([*path, key], item) for key, item in keyed_items(node)])
    if options.get("order") == "breadth_first":
        visits.sort(key=lambda visit: len(visit[0]))
    if block is None:
        return ValueIterator(visits)
    count = check_arity("tree_each", block, 1, 2)
    with suppress(BreakSignal):
        for visit in visits:
            block(*visit[-count:])
    return tree
