"""All that tells one host from another in a compilation, and a record of what was read of it.

These variables are kept out of top scope's own table, so that no code can read one unrecorded.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from orchestrator.errors import Position
from orchestrator.language.host.built_ins import Server, built_in_variables, trusted_data
from orchestrator.language.host.identity import Identity
from orchestrator.language.host.missing_facts import only_from_facter
from orchestrator.language.host.node_matching import NodeMatch, NodeNames, match_node
from orchestrator.language.syntax.source import Token
from orchestrator.language.values.watched import WatchedHash

Keys = tuple[Any, ...]
_ABSENT = object()


class Reads(NamedTuple):
    """Hosts that give the same answers to these get the same catalog."""

    # Each is a variable's name, and then keys that lead into it.
    paths: tuple[Keys, ...]
    name: bool
    likely_certname: bool
    variable_names: bool
    node_definitions: tuple[NodeNames, ...]
    # Hiera's levels that were searched, and for which keys. `hiera/probes.py` answers these.
    probes: tuple[Hashable, ...] = ()
    keys: frozenset[str] = frozenset()


class NotPlain(Exception):
    pass


class Miss(NamedTuple):
    position: Position | None
    surely_a_fact: bool
    paths_read: int  # how many had been read by then


class HostInputs:
    def __init__(
        self,
        name: str,
        facts: dict[str, Any] | None,
        variables: Mapping[str, Any] | None = None,
        identity: Identity | None = None,
        weak_variables: Mapping[str, Any] | None = None,
        unsettled: frozenset[str] = frozenset(),
        server: Server | None = None,
    ) -> None:
        """Without facts, as in a plan, there are no built-in variables either.

        A fact of None is known to be absent. `variables` win over facts, and facts over the weak.
        The facts in `unsettled` have a value, which a module's Ruby may yet replace.
        """
        self.unsettled = unsettled
        self.name = name
        self.server = server or Server()
        self.identity = identity or Identity()
        self.known_facts = facts or {}
        # As they were given, so that looking for secrets among them counts as no read.
        self.given = [self.known_facts, dict(variables or {})]
        self._absent = frozenset(key for key, value in self.known_facts.items() if value is None)
        # The expression that last read a variable, to which a later miss is put down.
        self.reader: Token | None = None
        self._guessed: tuple[str, ...] = ()
        # Facts and variables that were read and had no value; None if all facts were listed.
        self.misses: dict[str | None, Miss] = {}
        # The keys of `$trusted` that were read although their values are guesses.
        self.guesses_read: dict[str, Position | None] = {}
        present = {key: value for key, value in self.known_facts.items() if value is not None}
        built_in = {} if facts is None else self._built_in_variables(present)
        weak = weak_variables or {}
        strong = {key: value for key, value in (variables or {}).items() if key not in weak}
        if weak_variables is not None:
            # Top scope has these two, which a plan's own must not lose to.
            for own in {"name", "title"} & (weak.keys() | strong.keys()):
                del built_in[own]
                present.pop(own, None)
        self._from_host = ({*present, "facts"} if built_in else set()) - (strong.keys() - {"facts"})
        self.hidden = (
            *(each for each in strong if each in built_in),
            *(each for each in weak if each in built_in or each in present),
        )
        of_server = {"clientversion": self.server.release, **dict(self.server.facts)}
        defaults = {"clientcert": name, "clientnoop": False, **of_server} if built_in else {}
        self._variables = {**weak, **defaults, **present, **strong, **built_in}
        self._likely_certname_was_read = False
        self._paths: dict[Keys, None] = {}
        self._probes: dict[Hashable, None] = {}
        self._probed_paths: dict[Keys, None] = {}
        self._keys: set[str] = set()
        # The files of Hiera's other levels, present or not. None once a function was a backend.
        self.data_paths: set[str] | None = set()
        self._is_probing = False
        self._name_was_read = False
        self._variable_names_were_read = False
        self._node_definitions: tuple[NodeNames, ...] = ()
        self._captures: list[str | None] | None = None

    def _built_in_variables(self, facts: dict[str, Any]) -> dict[str, Any]:
        trusted = trusted_data(self.name, self.identity)
        guessed = ["extensions"] if self.identity.extensions is None else []
        if trusted["domain"] is None and "." in (self.identity.likely_certname or ""):
            guessed.append("domain")
        self._guessed = tuple(guessed)
        return built_in_variables(
            WatchedHash(facts, lambda key: self.note_miss(key, surely_a_fact=True)),
            WatchedHash(trusted, self._note_guess, self._guessed),
            self.server,
        )

    @property
    def reading_at(self) -> Position | None:
        return self.reader.position if self.reader else None

    def note_miss(self, name: str | None, *, surely_a_fact: bool) -> None:
        known = self.misses.get(name)
        if known is None or surely_a_fact > known.surely_a_fact:
            self.misses[name] = Miss(self.reading_at, surely_a_fact, len(self._paths))

    def _note_guess(self, key: str | None) -> None:
        for guessed in self._guessed:
            if key in (guessed, None):
                self.guesses_read.setdefault(guessed, self.reading_at)

    def has_read_fact(self, dotted: str) -> bool:
        keys = tuple(dotted.split("."))
        ways = [("facts", *keys), keys] if keys[0] in self._from_host else [("facts", *keys)]
        paths = (*self._paths, *self._probed_paths)
        return any(path[: len(way)] == way[: len(path)] for path in paths for way in ways)

    def names_read(self) -> frozenset[str]:
        """Of facts and variables. `*` stands for all of `$facts`."""
        paths = (*self._paths, *self._probed_paths)
        return frozenset((*path, "*")[path[0] == "facts"] for path in paths)

    @contextmanager
    def probing(self, probe: Hashable, key: str) -> Iterator[None]:
        """What is read meanwhile only leads to files, for which the probe answers."""
        self._probes[probe] = None
        self.note_key(key)
        self._is_probing = True
        try:
            yield
        finally:
            self._is_probing = False

    def note_key(self, key: str) -> None:
        """It was looked for in the probes' files."""
        self._keys.add(key)

    def as_likely_named(self) -> dict[str, Any] | None:
        """The variables that would differ if the host went by its likely certname."""
        self._likely_certname_was_read |= not self._is_probing
        likely = self.identity.likely_certname
        if likely is None:
            return None
        return {
            "clientcert": likely,
            "trusted": trusted_data(likely, self.identity),
        }

    def missed_node(self, definitions: Sequence[NodeNames] | None = None) -> NodeMatch | None:
        """The definition that the likely certname would get, unless the name has one of its own."""
        definitions = self._node_definitions if definitions is None else definitions
        likely = self.identity.likely_certname
        other = match_node(likely, definitions) if likely else None
        if other is None or other.title == "default":
            return None
        own = match_node(self.name, definitions)
        if own and (own.node == other.node or own.title == self.name.lower()):
            return None
        return other

    def variable(self, name: str, keys: Keys, default: Any) -> Any:
        """The whole value. The caller promises to use only what `keys` lead to in its hashes."""
        (self._probed_paths if self._is_probing else self._paths)[name, *keys] = None
        return self._variables.get(name, default)

    def has_variable(self, name: str) -> bool:
        """Not a read: the caller also reads the variable, with the keys that it needs."""
        return name in self._variables

    def climbing_fact(self) -> str | None:
        """The name of a fact that has been read, and from which a path may have got a `..`."""
        for path in self._paths:
            if path[0] in self._from_host:
                depth, value = self.follow(path)
                if _may_climb(value):
                    return ".".join(path[:depth])
        return None

    def variable_names(self) -> list[str]:
        self._variable_names_were_read = True
        return list(self._variables)

    def match(self, definitions: Sequence[NodeNames]) -> NodeMatch | None:
        self._node_definitions = tuple(definitions)
        found = match_node(self.name, definitions)
        self._captures = found.captures if found else None
        return found

    def note_name(self) -> None:
        self._name_was_read = True

    def note_captures(self, captures: list[str | None] | None) -> None:
        """`$0`, `$1`... may be parts of the name, from a node definition's pattern."""
        if captures is not None and captures is self._captures:
            self.note_name()

    @property
    def reads(self) -> Reads:
        return Reads(
            tuple(self._paths),
            self._name_was_read,
            self._likely_certname_was_read,
            self._variable_names_were_read,
            self._node_definitions,
            tuple(self._probes),
            frozenset(self._keys),
        )

    def answers(self, reads: Reads) -> Hashable | None:
        """Plain data, or None if a value is of a kind that cannot be compared exactly."""
        node = match_node(self.name, reads.node_definitions)
        try:
            found = (self.follow(path) for path in reads.paths)
            values = tuple((depth, exactly(value)) for depth, value in found)
            classes = exactly(self.identity.classes)
        except (NotPlain, RecursionError):
            return None
        return (
            values,
            classes,
            self.name if reads.name else None,
            tuple(self._variables) if reads.variable_names else None,
            (node.node, node.title) if node else None,
            self.hidden,
            # What decides whether the same reads run into a gap.
            self.identity.likely_certname if reads.likely_certname else None,
            self.missed_node(reads.node_definitions) is not None,
            (self._absent, self.unsettled, self._guessed, tuple(self.identity.borrowed_names)),
            tuple(only_from_facter(self.known_facts)),
        )

    def follow(self, path: Keys) -> tuple[int, Any]:
        """How many of the keys lead through hashes, and to what."""
        value: Any = self._variables
        depth = 0
        while depth < len(path) and isinstance(value, dict) and type(path[depth]) is str:
            value = dict.get(value, path[depth], _ABSENT)  # Unseen by a WatchedHash.
            depth += 1
        return depth, value


def _may_climb(value: Any) -> bool:
    if isinstance(value, str):
        # One dot is enough for "${hostname}.${domain}".
        return ".." in value or "." in value.split("/")
    if isinstance(value, dict):
        return any(map(_may_climb, [*value, *value.values()]))
    return isinstance(value, list) and any(map(_may_climb, value))


def exactly(value: Any) -> object:
    """Unlike `==`, this tells 1 from 1.0 and true, 0.0 from -0.0, and hashes by their order."""
    if value is None or value is _ABSENT:
        return value is None
    if isinstance(value, str | int):
        return type(value), value
    if isinstance(value, float):
        return type(value), repr(value)
    if isinstance(value, list):
        return list, *map(exactly, value)
    if isinstance(value, dict):
        return dict, *map(exactly, value), *map(exactly, value.values())
    raise NotPlain
