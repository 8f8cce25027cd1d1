"""Telling a fact that a host does not have from one that only Ruby on the host can find.

A host's facts hold `*` once every fact of every module has been asked for.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from orchestrator.errors import Position
from orchestrator.language import ruby_facts
from orchestrator.language.diagnostics import Code, Diagnostic
from orchestrator.language.modules import Modules

# orch gathers these modules' facts itself, so where one is missing it would be with Puppet too.
_GATHERED = re.compile(
    r"systemd(_version|_internal_services)?|is_pe|pe_(\w+_)?version|root_home|puppet_vardir"
    r"|(package|service)_provider|aio_agent_version"
)
# Facter asks a cloud's metadata service for these. What the firmware says shows which cloud it is.
_CLOUD_FACTS = {
    "amazon": ("cloud", "ec2_metadata", "ec2_userdata"),
    "openstack": ("ec2_metadata", "ec2_userdata"),
    "google": ("cloud", "gce"),
    "7783-7084-3265-9085-8269-3286-77": ("cloud", "az_metadata"),
}
CLOUD_FACTS = frozenset(name for names in _CLOUD_FACTS.values() for name in names)
_SUPPLY = "Set it under 'facts' in the inventory, or in facts.d; null says that the host has none."
_ASK_OR_SUPPLY = (
    "Name such a target with -t, or give --facts the output of 'orch facts --ruby'. Or "
    + _SUPPLY.replace("Set", "set")
)
CLOUD_SWITCH = (
    "With --cloud-facts, or 'cloud-facts' under 'orch' in bolt-project.yaml, it is asked."
)


def gap_for(
    name: str,
    position: Position | None,
    facts: Mapping[str, Any],
    modules: Modules,
    *,
    surely_a_fact: bool,
) -> Diagnostic | None:
    """For a fact that was read and had no value. A plain `$name` need not mean a fact."""
    if name in only_from_facter(facts):
        return Diagnostic(
            Code.MISSING_FACT,
            f"The code reads the fact '{name}', which "
            + ("takes a cloud's metadata service" if name in CLOUD_FACTS else "takes Facter"),
            f"{CLOUD_SWITCH} {_SUPPLY}" if name in CLOUD_FACTS else _SUPPLY,
            position,
        )
    if _GATHERED.fullmatch(name):
        return None
    for vaguely in (
        (False, True) if surely_a_fact and ruby_facts.ANY_NAME not in facts else (False,)
    ):
        for module, defined in modules.ruby_facts.items():
            if ruby_facts.is_among(name, defined, even_by_any_name=vaguely):
                cause = (
                    f"The code reads the fact '{name}', which the module '{module}' "
                    f"{'may define' if vaguely else 'defines'} in Ruby, "
                    "and orch runs that only on a Linux target"
                )
                return Diagnostic(Code.MISSING_FACT, cause, _ASK_OR_SUPPLY, position)
    return None


def gap_for_listing(
    position: Position | None, known: Collection[str], modules: Modules
) -> Diagnostic | None:
    """For code that goes through all the facts."""
    missing = unresolved_facts(known, modules)
    if not missing or ruby_facts.ANY_NAME in known:
        return None
    return Diagnostic(
        Code.MISSING_FACT,
        "The code goes through all facts, and modules define these in Ruby, which orch runs only "
        f"on a Linux target: {', '.join(missing)}",
        _SUPPLY.replace("Set it", "Set each"),
        position,
    )


def unresolved_facts(known: Collection[str], modules: Modules) -> list[str]:
    """What modules define beyond `known`. In a name, `*` stands for a part that Ruby computes."""
    defined = {name for names in modules.ruby_facts.values() for name in names}
    return sorted(name for name in defined.difference(known) if not _GATHERED.fullmatch(name))


def replaceable_facts(gathered: Iterable[str], modules: Modules) -> frozenset[str]:
    """Those of orch's own facts that a module defines too, and may give another value."""
    named = modules.literal_ruby_facts.intersection(gathered)
    return frozenset(name for name in named if not _GATHERED.fullmatch(name))


def is_gathered(name: str) -> bool:
    return bool(_GATHERED.fullmatch(name))


def only_from_facter(facts: Mapping[str, Any]) -> Iterator[str]:
    yield from ("augeas", "augeasversion")
    if facts.get("is_virtual") is True:
        yield "hypervisors"
    firmware = str(facts.get("dmi")).lower()
    for sign, names in _CLOUD_FACTS.items():
        if sign in firmware:
            yield from names
