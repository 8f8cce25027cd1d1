"""What a level of the hierarchy holds for a host, so that hosts can share a catalog on that.

A level such as `nodes/%{trusted.certname}.yaml` reads what no two hosts have in common. But all
that a compile learns from it is the data for the keys that it looks up, which is mostly none.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

from orchestrator.errors import InputError
from orchestrator.language.hiera.config import Level
from orchestrator.language.hiera.interpolation import TOKEN, Interpolator
from orchestrator.language.hiera.keys import Segments, split_key
from orchestrator.language.hiera.locations import locate, missed_file
from orchestrator.language.hiera.store import DataFile, Store
from orchestrator.language.host.inputs import HostInputs, NotPlain, Reads, exactly
from orchestrator.language.values import PuppetError

# Such a value fills a path without any warning or error, so only the files it leads to matter.
_HARMLESS = re.compile(r"\w[\w.@+-]{0,250}")
_VARIABLE = re.compile(r"(::)?[a-z_]\w*(\.\w+)*")


@dataclass(frozen=True)
class Probe:
    """A level whose files matter, and not the values that lead to them."""

    level: Level = field(compare=False)
    variables: tuple[tuple[str, Segments], ...] = field(compare=False)
    # A level equals only itself, and a worker's probe must equal this process's.
    spelled_out: str


@lru_cache(maxsize=1024)
def probe_of(level: Level) -> Probe | None:
    """None for a level that has no variables, or that is more than a list of files."""
    texts = (level.datadir, *level.templates)
    names = sorted({name.strip() for text in texts for name in TOKEN.findall(text)})
    is_plain = level.backend != "function" and not level.mapping and not level.is_uri
    if not (is_plain and names and all(map(_VARIABLE.fullmatch, names))):
        return None
    level = replace(level, options={})  # They have no part in a path.
    return Probe(level, tuple(map(split_key, names)), repr(level))


def data_found(reads: Reads, host: HostInputs, store: Store) -> Hashable | None:
    """Hosts for which this is equal get the same from those levels. None if it cannot be told."""
    try:
        return tuple(_found(probe, reads.keys, host, store) for probe in reads.probes)
    except (PuppetError, InputError, NotPlain, RecursionError):
        return None


def paths_of(probe: Any, host: HostInputs) -> list[str]:
    interpolator = Interpolator(partial(_variable, host), lambda _: None)
    return locate(probe.level, interpolator, lambda _: None)


def _variable(host: HostInputs, name: str, at: Segments) -> Any:
    return host.variable(name.removeprefix("::"), at, None)


def _found(probe: Any, keys: frozenset[str], host: HostInputs, store: Store) -> Hashable:
    level, paths = probe.level, paths_of(probe, host)
    files = filter(None, (store.file(path, level.backend) for path in paths))
    renamed = host.as_likely_named()
    return (
        tuple(_unless_harmless(host, name, at) for name, at in probe.variables),
        len(paths),  # A merge treats a lone path differently.
        tuple(filter(None, (_part_used(file, keys) for file in files))),
        missed_file(level, paths, partial(_variable, host), renamed) if renamed else None,
    )


def _unless_harmless(host: HostInputs, name: str, at: Segments) -> Hashable:
    depth, value = host.follow((name.removeprefix("::"), *at))
    if depth > len(at) and type(value) is str and _HARMLESS.fullmatch(value):
        return None
    return depth, exactly(value)


def _part_used(file: DataFile, keys: frozenset[str]) -> tuple[Hashable, ...]:
    used = sorted(keys.intersection(file.values))
    return (*file.warnings, *((k, exactly(file.values[k]), *file.misread(k)) for k in used))
