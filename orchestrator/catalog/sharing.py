"""One catalog, with its checks and steps, for the hosts of a run that agree on all that it read.

A compilation is a function of what it reads. A host that gives the same answers to everything
that an earlier one was asked would take the same way through the code, to the same catalog.
"""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from orchestrator.catalog.facts.legacy import with_legacy_facts
from orchestrator.catalog.site import Site
from orchestrator.catalog.spec import Platform
from orchestrator.catalog.steps import Steps
from orchestrator.catalog.tags import TagFilter
from orchestrator.language import volatile
from orchestrator.language.compiled import Catalog
from orchestrator.language.compiler.host import Host, Reads
from orchestrator.language.identity import Identity

# The newest catalog is kept whatever its size: its host holds it anyway.
_MOST_BYTES = 32 << 20
_MOST_CATALOGS = 64
_BYTES_OF_RESOURCE = 4096


class _Key(NamedTuple):
    reads: Reads
    answers: Hashable
    platform: Platform


class _Kept(NamedTuple):
    catalog: Catalog
    steps: Steps
    size: int


class SharedCatalogs:
    """For one run, and one thread at a time. What it returns must not be changed."""

    def __init__(self, site: Site, tags: TagFilter) -> None:
        self._site = site
        self._tags = tags
        self._kept: OrderedDict[_Key, _Kept] = OrderedDict()
        self._reads: Counter[Reads] = Counter()
        self._size = 0

    def prepare(
        self,
        node: str,
        facts: dict[str, Any],
        variables: Mapping[str, Any],
        platform: Platform,
        identity: Identity | None = None,
    ) -> tuple[Catalog, Steps]:
        host = Host(node, with_legacy_facts(facts), variables, identity)
        if kept := self._find(host, platform):
            return replace(kept.catalog, name=node), kept.steps
        before = volatile.mark()
        catalog = self._site.environment.compile_for(host)
        steps = self._site.steps(self._site.check(catalog, platform, self._tags))
        if volatile.mark() is before:
            size = len(catalog.resources) * _BYTES_OF_RESOURCE + 2 * steps.payload.bytes_held
            reads = host.reads
            self._keep(_Key(reads, host.answers(reads), platform), _Kept(catalog, steps, size))
        return catalog, steps

    def _find(self, host: Host, platform: Platform) -> _Kept | None:
        for reads in self._reads:
            key = _Key(reads, host.answers(reads), platform)
            if kept := self._kept.get(key):
                if not kept.steps.payload.is_current():
                    self._drop(key)
                    return None
                self._kept.move_to_end(key)
                return kept
        return None

    def _keep(self, key: _Key, kept: _Kept) -> None:
        while self._kept and (
            self._size + kept.size > _MOST_BYTES or len(self._kept) >= _MOST_CATALOGS
        ):
            self._drop(next(iter(self._kept)))
        self._kept[key] = kept
        self._reads[key.reads] += 1
        self._size += kept.size

    def _drop(self, key: _Key) -> None:
        self._size -= self._kept.pop(key).size
        self._reads -= Counter([key.reads])
