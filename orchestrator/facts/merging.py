"""Which fact wins, where several sources give one of a name."""

from typing import Any

from orchestrator.facts.legacy import with_legacy_facts
from orchestrator.mappings import deep_merge

Facts = dict[str, Any]


def merged_facts(
    certname: str, *, remembered: Facts, gathered: Facts, external: Facts, stated: Facts
) -> Facts:
    """Weakest first: what a plan remembers, what the runner gathered, facts.d, the inventory."""
    # A stated `os.family` must not be contradicted by an external `osfamily` either.
    implied = with_legacy_facts(stated).keys() - stated.keys()
    facts = deep_merge(remembered, gathered)
    facts |= {name: value for name, value in external.items() if name not in implied}
    # Hierarchies pick a node's own data by it, so it is not the target's to choose.
    if "clientcert" in facts:
        facts["clientcert"] = certname
    merged: Facts = deep_merge(facts, stated)
    return merged
