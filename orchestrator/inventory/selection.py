"""Which targets a list of terms stands for: the union, narrowed by every & and !."""

from collections.abc import Sequence
from functools import cached_property

from orchestrator.errors import InputError, suggest
from orchestrator.globs import MAX_EXPANSION, Globs, expand, has_digit_range, is_glob
from orchestrator.inventory.near_misses import NearMisses, is_bare_name
from orchestrator.inventory.selector_terms import Term
from orchestrator.inventory.tree import Member, Tree
from orchestrator.uri import parse_uri, without_password

_NO_MATCH = "orch/no-such-target"


def name_some(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


class Selector:
    """Serves one selection. `origin` names the inventory in messages."""

    def __init__(self, tree: Tree, origin: str, warnings: list[str]) -> None:
        self._tree = tree
        self._origin = origin
        self._warnings = warnings
        self._ad_hoc: dict[str, Member] = {}
        self._expanded = 0

    def select(self, terms: Sequence[Term]) -> list[Member]:
        terms = list({(term.operator, term.word): term for term in terms}.values())
        self._expanded = 0
        additions = [term for term in terms if not term.operator]
        filters = [term for term in terms if term.operator]
        if not additions:
            # Starting from `all` would turn an empty shell variable into the whole fleet.
            hint = "To start from every target, write 'all,!name'." if filters else None
            raise InputError("no targets are given", hint=hint)
        chosen = dict.fromkeys(member for term in additions for member in self._members(term))
        if not chosen:
            groups = name_some([f"'{term.word}'" for term in additions])
            raise InputError(f"{groups} holds no targets in {self._origin}", kind=_NO_MATCH)
        for term in filters:
            members = set(self._members(term))
            for member in members if term.operator == "!" else chosen.keys() - members:
                chosen.pop(member, None)
            if not chosen:
                shown = term.operator + without_password(term.word)
                raise InputError(
                    f"no targets are left after '{shown}'", term.position, kind=_NO_MATCH
                )
        strangers = [
            member.name for member in chosen if member.ad_hoc and is_bare_name(member.name)
        ]
        if strangers and self._tree.members:
            self._warnings.append(
                f"Not in the inventory, so taken as a host name: {name_some(strangers)}."
            )
        return list(chosen)

    def _members(self, term: Term) -> list[Member]:
        if (known := self._named(term.word)) is not None:
            return known
        words = self._words(term)
        self._expanded += len(words) - 1
        if self._expanded > MAX_EXPANSION:
            message = f"the patterns stand for more than {MAX_EXPANSION:,} names in all"
            raise InputError(message, term.position)
        globs = [word for word in words if is_glob(word)]
        found = self._matching(Globs(globs)) if globs else []
        names = [word for word in words if not is_glob(word)]
        # A pattern of plain names picks from the inventory if the inventory has such names.
        picking = words != [term.word] and (
            bool(globs) or any(self._belongs_to_inventory(name) for name in names)
        )
        missing = []
        for name in names:
            if (known := self._named(name)) is not None:
                found += known
            elif picking or term.operator:
                missing.append(name)
            else:
                found.append(self._add_ad_hoc(name, term))
        if not found:
            raise self._no_match(term, missing)
        for name in missing:
            # Skipping a slip in an exclusion would touch the very host that was to be spared.
            if term.operator and self._near_misses.meant(name):
                raise self._no_match(term._replace(word=name), [name])
        if missing and not term.operator:
            self._warnings.append(
                f"'{without_password(term.word)}' skips what is not in the inventory: "
                f"{name_some([without_password(name) for name in missing])}."
            )
        return found

    def _words(self, term: Term) -> list[str]:
        """`[1-3]` is a glob, unless it matches nothing and can only mean ad-hoc hosts."""
        words = expand(term.word, term.position)
        if not has_digit_range(term.word) or self._matching(Globs(filter(is_glob, words))):
            return words
        names = expand(term.word, term.position, digits=True)
        are_ad_hoc = not self._tree.members or not any(map(is_bare_name, names))
        return names if are_ad_hoc else words

    def _belongs_to_inventory(self, name: str) -> bool:
        return is_bare_name(name) and self._near_misses.in_known_series(name)

    def _named(self, name: str) -> list[Member] | None:
        tree = self._tree
        if name in tree.groups:
            return [*tree.groups[name].members(), *(self._ad_hoc.values() if name == "all" else ())]
        safe = without_password(name)
        member = tree.members.get(safe) or tree.aliases.get(safe) or self._ad_hoc.get(safe)
        if member is None:
            return None
        if safe != name and member.uri and member.uri.text == safe:
            # A password is no part of a name, but one that was typed must not be dropped.
            member.uri = parse_uri(name)
        return [member]

    def _matching(self, globs: Globs) -> list[Member]:
        grouped = {
            member
            for group in self._tree.groups.values()
            # Else 'a*', meant for app1 and app2, would take the whole fleet.
            if group.parent is not None and globs.match(group.name)
            for member in group.members()
        }
        return [
            member
            for member in (*self._tree.members.values(), *self._ad_hoc.values())
            if member in grouped or any(map(globs.match, (member.name, *member.aliases)))
        ]

    def _add_ad_hoc(self, word: str, term: Term) -> Member:
        uri = parse_uri(word, term.position)
        if is_bare_name(word) and (meant := self._near_misses.meant(word)):
            raise InputError(
                f"'{word}' is not in {self._origin}",
                term.position,
                hint=f"Did you mean '{meant}'? For a host of this very name, write ssh://{word}.",
                kind=_NO_MATCH,
            )
        member = Member(uri.text, term.position, uri, holders=[self._tree.root], ad_hoc=True)
        self._ad_hoc[member.name] = member
        return member

    def _no_match(self, term: Term, missing: Sequence[str]) -> InputError:
        shown = without_password(term.word)
        if meant := next(filter(None, map(self._near_misses.meant, missing[:1])), None):
            hint: str | None = f"Did you mean '{meant}'?"
        elif missing and not term.operator:
            hint = f"For hosts outside the inventory, write ssh://{shown}."
        else:
            tree = self._tree
            hint = suggest(shown.strip("*"), [*tree.groups, *tree.members, *tree.aliases])
        message = f"'{term.operator}{shown}' matches no target in {self._origin}"
        return InputError(message, term.position, hint=hint, kind=_NO_MATCH)

    @cached_property
    def _near_misses(self) -> NearMisses:
        return NearMisses([*self._tree.members, *self._tree.aliases], self._tree.groups)
