"""Compiling for a host from the facts that the store has of it, without contacting it."""

from orchestrator.actions.classification import Classifier
from orchestrator.actions.identity import profile_of
from orchestrator.compile.request import HostProfile
from orchestrator.facts.legacy import with_legacy_facts
from orchestrator.facts.merging import merged_facts
from orchestrator.inventory.target import Target
from orchestrator.language.host.missing_facts import unresolved_facts
from orchestrator.language.modules import Modules
from orchestrator.language.ruby_facts import ANY_NAME
from orchestrator.language.version import version_facts
from orchestrator.store.hosts import StoredFacts, StoredHost


async def classified(classifier: Classifier, target: Target) -> tuple[Target, str | None]:
    """The target with what is said of it, and its own environment."""
    named = None
    if classifier.asks_anything:
        target, named = await classifier.classify(target)
    return target, target.vars.get("node_environment") or named


def stored_profile(
    target: Target, host: StoredHost, stored: StoredFacts, puppet_version: int, modules: Modules
) -> HostProfile:
    # A module's fact that was once absent hides nothing that the host has since gained.
    of_modules = {
        name: value
        for name, value in stored.of_modules.items()
        if value is not None or name not in stored.own
    }
    facts = merged_facts(
        target.certname,
        remembered=version_facts(puppet_version) | target.facts,
        gathered=stored.own | of_modules,
        external={},
        stated=target.stated_facts,
    )
    if ANY_NAME in facts and unresolved_facts(with_legacy_facts(facts), modules):
        del facts[ANY_NAME]  # Modules have gained facts since all were resolved.
    return profile_of(target, facts, host.platform or "posix")
