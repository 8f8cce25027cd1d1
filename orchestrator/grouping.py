"""Saying each thing once, with the hosts that it is true of. Previews and diffs share this."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from orchestrator.inventory.target import Target

_Rewrite = Callable[[str], str]


class Statement(NamedTuple):
    """One thing that is said of a host, such as a change with its diff."""

    subject: str  # usually a resource
    kind: str
    text: str


class Block(NamedTuple):
    hosts: tuple[str, ...]
    statements: list[Statement]


def grouped(said: Mapping[Target, Sequence[Statement]]) -> list[Block]:
    """A block for each set of hosts that have statements in common, with the smallest sets last."""
    hosts_of: dict[Statement, dict[str, Statement]] = {}
    for target, original, statement in _without_own_names(said):
        hosts_of.setdefault(statement, {})[target.name] = original
    blocks: dict[tuple[str, ...], list[Statement]] = {}
    for statement, originals in hosts_of.items():
        spellings = set(originals.values())
        shown = spellings.pop() if len(spellings) == 1 else statement
        blocks.setdefault(tuple(originals), []).append(shown)
    return sorted(map(Block._make, blocks.items()), key=lambda block: -len(block.hosts))


def _without_own_names(
    said: Mapping[Target, Sequence[Statement]],
) -> Iterator[tuple[Target, Statement, Statement]]:
    """Each statement, with the form in which it is compared.

    A line loses its host's name only if more hosts then agree on it: `master = web1` is the same
    on all hosts as it stands, and must not be made to differ on web1.
    """
    rewrites = {target: anonymiser(target) for target in said}
    subjects = _choose(lambda target: {("", each.subject) for each in said[target]}, rewrites)

    # Made anew for each use: a large fleet's would fill the memory.
    def renamed(target: Target) -> list[tuple[Statement, str]]:
        own = subjects[target]
        return [(each, own.get(("", each.subject), each.subject)) for each in said[target]]

    # Hosts mostly say the same, so only texts that somewhere hold a host's own name are split.
    personal = {
        subject
        for target in said
        for each, subject in renamed(target)
        if rewrites[target](each.text) != each.text
    }

    def personal_lines(target: Target) -> set[tuple[str, str]]:
        return {
            (subject, line)
            for each, subject in (renamed(target) if personal else ())
            if subject in personal
            for line in each.text.split("\n")
        }

    lines = _choose(personal_lines, rewrites)
    for target, own in lines.items():
        for each, subject in renamed(target):
            text = each.text
            if subject in personal:
                text = "\n".join(own.get((subject, line), line) for line in text.split("\n"))
            yield target, each, Statement(subject, each.kind, text)


def _choose(
    texts: Callable[[Target], set[tuple[str, str]]], rewrites: Mapping[Target, _Rewrite]
) -> dict[Target, dict[tuple[str, str], str]]:
    """For each host, the anonymous form of those of its (context, text) pairs that gain by it."""
    as_written: Counter[tuple[str, str]] = Counter()
    anonymous = {}
    for target, rewrite in rewrites.items():
        as_written.update(pairs := texts(target))
        anonymous[target] = {pair: new for pair in pairs if (new := rewrite(pair[1])) != pair[1]}
    alike = Counter((pair[0], new) for forms in anonymous.values() for pair, new in forms.items())
    return {
        target: {pair: new for pair, new in forms.items() if alike[pair[0], new] > as_written[pair]}
        for target, forms in anonymous.items()
    }


def anonymiser(target: Target) -> _Rewrite:
    """Puts a mark such as `<host>` for each of the target's own names in a text."""
    marks = {}
    if address := getattr(target.options, "host", None):
        marks[address] = "<address>"
    for name in (target.name, target.certname):
        marks[name] = "<host>"
        if not (label := name.partition(".")[0]).isdigit():
            marks[label] = "<host>" if label == name else "<hostname>"
    names = sorted(filter(None, marks), key=len, reverse=True)
    pattern = rf"(?<![^\W_])(?:{'|'.join(map(re.escape, names))})(?![^\W_])"

    def rewrite(text: str) -> str:
        if not any(name in text for name in names):
            return text
        return re.sub(pattern, lambda found: marks[found[0]], text)

    return rewrite
