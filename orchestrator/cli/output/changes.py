"""How the changes of many hosts read: each distinct one once, and the rare ones last."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache

from orchestrator import OutputKind, Target
from orchestrator.cli.output.screen import Line
from orchestrator.folding import fold_names
from orchestrator.grouping import Statement, anonymiser, grouped

Said = tuple[OutputKind, str]

_ABOUT = re.compile(r"([A-Z][\w:]*\[.*?\]):(?=\s)(.*)", re.DOTALL)
_PUT_ASIDE = re.compile(r" (deferred|skipped|unscheduled): (.*)")
_NOT_YET = re.compile(r" (.*) does not exist yet")
_ABSENT = " does not exist"
_DIGEST = re.compile(r"\{sha256\}[0-9a-f]+")
_DIGESTS = re.compile(rf": (?:{_DIGEST.pattern}|absent) -> {_DIGEST.pattern}")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_STYLES = {"change": "cyan", "failure": "red"}
# Up to this many lines about what is missing or put aside are left as they are.
_FEW = 3
_MOST_NAMED = 4


def change_lines(said: Mapping[Target, Sequence[Said]], new: Collection[str]) -> Iterator[Line]:
    """For the hosts named in `new`. The others in `said` have been shown already."""
    statements = _with_digests_folded({it: _statements(each) for it, each in said.items()})
    blocks = grouped(statements)
    for failures in (False, True):
        for hosts, all_kinds in blocks:
            shown = [each for each in all_kinds if (each.kind == "failure") == failures]
            names = [name for name in hosts if name in new]
            if shown and names:
                yield heading(names, len(said), is_rare=len(hosts) * 2 < len(said))
                yield from _block(shown, is_repeated=len(names) < len(hosts))
                yield Line("")


def heading(names: Sequence[str], total: int, *, is_rare: bool) -> Line:
    share = f"all {total}" if len(names) == total else f"{len(names)} of {total}"
    text = ", ".join(fold_names(names)) + (f" ({share}):" if total > 1 else ":")
    return Line(text, "bold yellow" if is_rare else "bold")


def diff_lines(diff: str, indent: int) -> Iterator[Line]:
    for line in diff.split("\n"):
        yield Line(" " * indent + line, _DIFF_STYLES.get(line[:1], ""))


def _statements(said: Sequence[Said]) -> list[Statement]:
    found: list[Statement] = []
    for kind, text in said:
        if text.startswith("    ") and found and found[-1].kind == "change":
            subject, _, change = found.pop()
            # A remark in brackets tells of what is left out, as a private file's old lines are.
            if text.startswith("    --- ") and "\n    (" not in text:
                # The diff says it all, and files that differ elsewhere may well have the same.
                change = _DIGESTS.sub("", change)
            found.append(Statement(subject, "change", f"{change}\n{text}"))
        else:
            found.append(_statement(kind, text))
    # A host may say the same twice, as two calls of `notice` do.
    return list(dict.fromkeys(found))


@lru_cache(maxsize=20_000)  # Hosts mostly say the same, which is then kept once.
def _statement(kind: OutputKind, text: str) -> Statement:
    about = _ABOUT.fullmatch(text)
    subject, rest = about.groups() if about else ("", text)
    return Statement(subject, kind.name.lower(), rest)


def _with_digests_folded(said: dict[Target, list[Statement]]) -> dict[Target, list[Statement]]:
    """Where most hosts have content of their own, its digests tell nothing and prevent grouping."""
    digests: dict[tuple[str, int], Counter[tuple[str, str]]] = defaultdict(Counter)
    for target, statements in said.items():
        anonymous = anonymiser(target)
        for subject, _, text in statements:
            for place, digest in enumerate(_DIGEST.findall(text)):
                for title in {subject, anonymous(subject)}:
                    digests[title, place][subject, digest] += 1
    personal = set()
    for pairs in digests.values():
        counts = Counter(digest for _, digest in pairs.elements())
        unique = [pair for pair in pairs if counts[pair[1]] == 1]
        if len(unique) >= _FEW and len(unique) * 2 > pairs.total():
            personal.update(unique)

    def folded(statement: Statement) -> Statement:
        def shown(found: re.Match[str]) -> str:
            return "<differs by host>" if (statement.subject, found[0]) in personal else found[0]

        text = _DIGEST.sub(shown, statement.text)
        return statement if text == statement.text else statement._replace(text=text)

    return {it: list(map(folded, each)) for it, each in said.items()} if personal else said


def _block(statements: list[Statement], *, is_repeated: bool) -> Iterator[Line]:
    notices = [each for each in statements if each.kind == "notice" and each.subject]
    not_yet = {each: found[1] for each in notices if (found := _NOT_YET.fullmatch(each.text))}
    aside = {each: found for each in notices if (found := _PUT_ASIDE.fullmatch(each.text))}
    if len(not_yet) + len(aside) <= _FEW:
        not_yet, aside = {}, {}
    for statement in statements:
        if statement not in not_yet and statement not in aside:
            yield from _lines(statement, is_repeated)
    if not_yet:
        count = len({each.subject for each in not_yet})
        needing = "1 resource needs" if count == 1 else f"{count} resources need"
        yield Line(f"  {needing} what does not exist yet: {_some(list(not_yet.values()))}")
    by_cause = defaultdict(list)
    for statement, found in aside.items():
        by_cause[found[1], found[2]].append(statement.subject)
    absent = [key for key in by_cause if key[0] == "deferred" and key[1].endswith(_ABSENT)]
    if len(absent) > _FEW:
        things = _some([cause.removesuffix(_ABSENT) for _, cause in absent])
        waiting = [resource for key in absent for resource in by_cause.pop(key)]
        by_cause["deferred", f"these do not exist yet: {things}"] = waiting
    for (status, cause), resources in by_cause.items():
        yield Line(f"  {_some(resources)}: {status}: {cause}")


def _lines(statement: Statement, is_repeated: bool) -> Iterator[Line]:
    subject, kind, text = statement
    first, _, rest = (f"{subject}:{text}" if subject else text).partition("\n")
    yield Line(f"  {first}", _STYLES.get(kind, ""))
    if kind == "change" and rest.startswith("    "):
        diff = "(as above)" if is_repeated else rest[4:].replace("\n    ", "\n")
        yield from diff_lines(diff, 6)
    elif rest:
        yield Line("  " + rest.replace("\n", "\n  "), _STYLES.get(kind, ""))


def _some(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
