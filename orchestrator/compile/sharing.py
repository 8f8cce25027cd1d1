"""One result for all the hosts of a run that agree on everything that compiling it read.

A pure compile is a function of what it reads. A host that gives the same answers to everything
that an earlier one was asked would take the same way through the code, to the same catalog.
"""

from collections import Counter, OrderedDict
from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from orchestrator.compile.request import CompileRequest, Product, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.language.host.inputs import HostInputs, Reads
from orchestrator.platforms import Platform

if TYPE_CHECKING:
    from orchestrator.language.hiera.store import Store

# The newest result is kept whatever its size: its host holds it anyway.
_MOST_BYTES = 32 << 20
_MOST_RESULTS = 64
_BYTES_OF_STEP = 4096
_SHAREABLE = (Product.STEPS, Product.EXPORTS, Product.OUTLINE)


class _Key(NamedTuple):
    recipe: Recipe
    reads: Reads
    answers: Hashable
    data_found: Hashable
    platform: Platform
    can_be_asked: bool
    lacks_imports: bool


def _key(request: CompileRequest, reads: Reads, answers: Hashable, data: Hashable) -> _Key:
    host = request.host
    traits = host.platform, host.can_be_asked, host.imports is None
    return _Key(request.recipe, reads, answers, data, *traits)


class SharedResults:
    """For one run, and one thread at a time."""

    def __init__(self) -> None:
        self._kept: OrderedDict[_Key, CompileResult] = OrderedDict()
        self._questions: Counter[tuple[Recipe, Reads]] = Counter()
        self._size = 0

    @cached_property
    def _hiera(self) -> "Store":
        from orchestrator.language.hiera.store import Store

        return Store(None)

    def find(self, request: CompileRequest) -> CompileResult | None:
        asked = [reads for recipe, reads in self._questions if recipe == request.recipe]
        host = request.inputs() if asked else None
        for reads in asked:
            assert host is not None
            key = _key(request, reads, host.answers(reads), self._data_found(reads, host))
            kept = self._kept.get(key)
            if kept and kept.wanted_exports.isdisjoint(request.host.imports or ()):
                if not kept.steps.payload.is_current():
                    self._drop(key)
                    return None
                self._kept.move_to_end(key)
                return kept
        return None

    def _data_found(self, reads: Reads, host: HostInputs) -> Hashable | None:
        if not reads.probes:
            return ()
        from orchestrator.language.hiera.probes import data_found

        return data_found(reads, host, self._hiera)

    def keep(self, request: CompileRequest, result: CompileResult) -> None:
        # A catalog's JSON has the host's name in it.
        if result.reads is None or request.recipe.product not in _SHAREABLE:
            return
        answers = request.inputs().answers(result.reads)
        key = _key(request, result.reads, answers, result.data_found)
        if answers is None or result.data_found is None or key in self._kept:
            return
        while self._kept and (
            self._size + _size(result) > _MOST_BYTES or len(self._kept) >= _MOST_RESULTS
        ):
            self._drop(next(iter(self._kept)))
        self._kept[key] = result
        self._questions[key.recipe, key.reads] += 1
        self._size += _size(result)

    def _drop(self, key: _Key) -> None:
        self._size -= _size(self._kept.pop(key))
        self._questions -= Counter([(key.recipe, key.reads)])


def _size(result: CompileResult) -> int:
    count = len(result.steps.steps) + len(result.outline.entries)
    return count * _BYTES_OF_STEP + 2 * result.steps.payload.bytes_held
