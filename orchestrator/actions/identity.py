"""Who a target is. The inventory decides; what the host reports can only raise a doubt."""

from typing import Any

from orchestrator.compile.request import HostProfile
from orchestrator.inventory.target import Target
from orchestrator.language.host.identity import Identity
from orchestrator.platforms import Platform

_NAME_FACTS = ("networking.fqdn", "networking.hostname", "fqdn", "hostname")


def profile_of(
    target: Target, facts: dict[str, Any], platform: Platform, certname: str | None = None
) -> HostProfile:
    """`certname` is one that the user has given in place of the inventory's."""
    identity = _identify(target, facts, certname)
    return HostProfile(certname or target.certname, facts, target.vars, identity, platform)


def _identify(target: Target, facts: dict[str, Any], certname: str | None) -> Identity:
    reported = {name: _text_at(facts, name) for name in _NAME_FACTS}
    borrowed = {}
    for fact, name in reported.items():
        # A flat name that is not set is derived from the structured fact.
        source = fact if name else f"networking.{fact}"
        name = name or reported.get(source)
        if not name or not target.is_remote or _text_at(target.stated_facts, source):
            continue
        if other := target.other_owner(name):
            borrowed[fact] = other
    fqdn = (reported["networking.fqdn"] or "").lower()
    is_settled = certname or "node_certname" in target.vars or fqdn == target.name.lower()
    likely = None if is_settled or "networking.fqdn" in borrowed else fqdn or None
    return Identity(
        target.vars.get("node_extensions"),
        likely,
        borrowed,
        target.trusted_external,
        target.classes,
    )


def _text_at(facts: dict[str, Any], dotted: str) -> str | None:
    value: Any = facts
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None
