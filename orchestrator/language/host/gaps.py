"""The gaps that a compilation has run into in what is known of its host."""

from collections.abc import Iterator
from typing import NamedTuple

from orchestrator.language import ruby_facts
from orchestrator.language.diagnostics import Code, Diagnostic
from orchestrator.language.host import missing_facts
from orchestrator.language.host.inputs import HostInputs, Reads
from orchestrator.language.modules import Modules


def certname_gap(host: HostInputs, evidence: str) -> Diagnostic:
    likely = host.identity.likely_certname
    return Diagnostic(
        Code.MISSING_IDENTITY,
        f"The target '{host.name}' has the fqdn '{likely}', and {evidence}",
        f"Set the inventory variable node_certname for it: to '{likely}' if that is its name in "
        f"Puppet, or else to '{host.name}'.",
    )


def find_gaps(host: HostInputs, modules: Modules) -> Iterator[Diagnostic]:
    if missed := host.missed_node():
        evidence = "a node definition matches only that name"
        yield certname_gap(host, evidence)._replace(position=missed.node.position)
    for key, position in host.guesses_read.items():
        if key == "domain":
            evidence = "the code reads $trusted['domain']"
            yield certname_gap(host, evidence)._replace(position=position)
        else:
            yield Diagnostic(
                Code.MISSING_IDENTITY,
                "The code reads $trusted['extensions'], which orch has no certificate for",
                "Set the inventory variable node_extensions to a map of them, or to {} for none.",
                position,
            )
    for fact, other in host.identity.borrowed_names.items():
        if host.has_read_fact(fact):
            yield Diagnostic(
                Code.MISSING_IDENTITY,
                f"The code reads the fact '{fact}', in which '{host.name}' reports the name of the "
                f"target '{other}'",
                "Correct the host's name, or set that fact under 'facts' in the inventory.",
            )
    yield from (gap for _, gap in _fact_gaps(host, modules))


class WantedFacts(NamedTuple):
    names: frozenset[str]  # `*` stands for all
    # What had been read when the first was missed. Hosts that agree on that will miss it too.
    reads: Reads


def wanted_facts(host: HostInputs, modules: Modules, *, cloud: bool) -> WantedFacts | None:
    """The facts that the code has read, and that Ruby on the host could supply."""
    missed = [name for name, _ in _fact_gaps(host, modules)]
    missed = [name for name in missed if cloud or name not in missing_facts.CLOUD_FACTS]
    doubted = [name for name in host.unsettled if host.has_read_fact(name)]
    if not missed and not doubted:
        return None
    names = frozenset(
        [*doubted, *(ruby_facts.ANY_NAME if name is None else name for name in missed)]
    )
    count = None if doubted else min(host.misses[name].paths_read for name in missed)
    return WantedFacts(names, host.reads._replace(paths=host.reads.paths[:count]))


def is_unresolved_fact(name: str, host: HostInputs, modules: Modules) -> bool:
    if name in host.known_facts or name not in host.misses or not host.known_facts:
        return False
    return bool(missing_facts.gap_for(name, None, host.known_facts, modules, surely_a_fact=False))


def _fact_gaps(host: HostInputs, modules: Modules) -> Iterator[tuple[str | None, Diagnostic]]:
    for name, miss in host.misses.items():
        if name is None:
            gap = missing_facts.gap_for_listing(miss.position, host.known_facts, modules)
        elif name not in host.known_facts:
            gap = missing_facts.gap_for(
                name, miss.position, host.known_facts, modules, surely_a_fact=miss.surely_a_fact
            )
        else:
            continue
        if gap:
            yield name, gap
