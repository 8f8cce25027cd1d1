"""Which resources differ on which hosts, and which of them are the exceptions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from orchestrator.report.fleet import Host
from orchestrator.report.standing import STATUSES, Finding

# Among fewer hosts than this, none is an exception.
_FEWEST_FOR_A_RULE = 4


@dataclass
class Difference:
    """What some hosts have in common."""

    resource: str
    status: str
    attributes: str
    # Whether most hosts that have a change to this resource have another one.
    is_odd: bool
    place: str
    hosts: list[str] = field(default_factory=list)
    is_rare: bool = False


def differences(hosts: Sequence[Host]) -> list[Difference]:
    """The rare ones first, from the rarest; then the others, from the most widespread."""
    variants: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for host in hosts:
        for finding in host.standing.findings:
            variants[finding.run, finding.resource][finding.variant] += 1
    odd = {(*key, each) for key, counts in variants.items() for each in _exceptions(counts)}

    def is_odd(finding: Finding) -> bool:
        return (finding.run, finding.resource, finding.variant) in odd

    found: dict[tuple[str, str, str, bool], Difference] = {}
    for host in hosts:
        for finding in host.standing.findings:
            key = finding.resource, finding.status, finding.attributes, is_odd(finding)
            if key not in found:
                found[key] = Difference(*key, finding.place, is_rare=key[-1])
            found[key].hosts.append(host.name)
    reporting = sum(bool(host.visits) for host in hosts)
    # One line of code that gives each host a title of its own makes no exceptions.
    few = [it for it in found.values() if not it.is_odd and _is_few(len(it.hosts), reporting)]
    by_line: dict[tuple[str, str], set[str]] = defaultdict(set)
    for each in few:
        by_line[each.place or each.resource, each.status].update(each.hosts)
    for each in few:
        each.is_rare = _is_few(len(by_line[each.place or each.resource, each.status]), reporting)
    return sorted(found.values(), key=_order)


def _exceptions(counts: Counter[str]) -> list[str]:
    """Where each host has content of its own, there is no rule to be an exception to."""
    total = counts.total()
    has_rule = max(counts.values()) * 2 > total
    return [each for each, count in counts.items() if has_rule and _is_few(count, total)]


def _is_few(count: int, total: int) -> bool:
    return total >= _FEWEST_FOR_A_RULE and count <= max(1, min(total // 10, 10))


def _order(each: Difference) -> tuple[bool, int, int, str]:
    count = len(each.hosts) if each.is_rare else -len(each.hosts)
    return not each.is_rare, STATUSES.index(each.status), count, each.resource
