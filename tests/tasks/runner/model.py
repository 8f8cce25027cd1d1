"""Random manifests, and a simple model of what running them must do.

The model knows nothing of steps or relays: it expands each edge into pairs of resources.
"""

import itertools
import random
from dataclasses import dataclass, field

# Each kind of exec, with the guard that makes it so. `notify` changes and cannot be refreshed.
KINDS = ["always", "refreshonly", "refreshonly", "satisfied", "flaky", "notify"]


@dataclass(eq=False)
class Item:
    name: str
    kind: str  # one of KINDS, or "class"
    tag: str | None = None
    members: list = field(default_factory=list)

    @property
    def ref(self):
        kind = {"class": "Class", "notify": "Notify"}.get(self.kind, "Exec")
        return f"{kind}[{self.name}]"

    def leaves(self, tags=frozenset()):
        tags = tags | {self.tag}
        if self.kind != "class":
            return {self: tags}
        return {leaf: own for member in self.members for leaf, own in member.leaves(tags).items()}


@dataclass
class Expected:
    executed: list  # names of execs, in order, once for each time that they run
    failed: set
    skipped: set
    owed: set


class Case:
    def __init__(self, seed):
        self._random = random.Random(seed)
        # Cases with different seeds can share one manifest.
        self._numbers = itertools.count(seed * 100)
        self.top = [self._item(0) for _ in range(self._random.randint(2, 6))]
        self.edges = self._edges()
        self.tags = self._random.choice([[], [], ["red"], ["red", "blue"]])
        self.skip_tags = self._random.choice([[], [], ["blue"]])

    def _item(self, depth):
        tag = self._random.choice([None, "red", "red", "blue"])
        if depth < 2 and self._random.random() < 0.35:
            members = [self._item(depth + 1) for _ in range(self._random.randint(1, 3))]
            return Item(f"c{next(self._numbers)}", "class", tag, members)
        return Item(f"r{next(self._numbers)}", self._random.choice(KINDS), tag)

    def _edges(self):
        """Edges follow a shuffled walk of the tree, so they have no cycle."""
        clock, spans = itertools.count(), {}

        def walk(items):
            for item in self._random.sample(items, len(items)):
                start = next(clock)
                walk(item.members)
                spans[item] = (start, next(clock))

        walk(self.top)
        pairs = [(a, b) for a in spans for b in spans if spans[a][1] < spans[b][0]]
        chosen = self._random.sample(pairs, min(len(pairs), len(spans)))
        return [(a, b, self._random.random() < 0.7) for a, b in chosen]

    def manifest(self, attributes):
        """`attributes(name, kind)` gives an exec's attributes as Puppet code."""
        classes = []

        def declare(item, contained):
            tag = f"tag => '{item.tag}'," if item.tag else ""
            if item.kind == "notify":
                return f"notify {{ '{item.name}': {tag} }}"
            if item.kind != "class":
                return f"exec {{ '{item.name}': {tag} {attributes(item.name, item.kind)} }}"
            body = "\n".join(declare(member, True) for member in item.members)
            classes.append(f"class {item.name} {{\n{body}\n}}")
            return f"class {{ '{item.name}': {tag} }}" + f"\ncontain {item.name}" * contained

        lines = [declare(item, False) for item in self.top]
        lines += [f"{a.ref} {'~>' if refresh else '->'} {b.ref}" for a, b, refresh in self.edges]
        return "\n".join([*classes, *lines])

    def _order(self):
        """The earliest declared that is free goes next. As in Puppet, finishing a class counts."""

        def declared(items):
            return [each for item in items for each in (item, *declared(item.members))]

        def is_free(item):
            earlier = item.members or [a for a, b, _ in self.edges if item in b.leaves()]
            return not any(each in waiting for each in earlier)

        waiting = declared(self.top)
        while waiting:
            item = next(filter(is_free, waiting))
            waiting.remove(item)
            if item.kind != "class":
                yield item

    def expect(self, *, filtered, failing, owed=()):
        tags = Item("", "class", members=self.top).leaves()
        pairs = [(x, y, r) for a, b, r in self.edges for x in a.leaves() for y in b.leaves()]
        result = Expected([], set(), set(), set(owed))
        blocked = set()
        for item in self._order():
            selected = not filtered or (
                not tags[item] & set(self.skip_tags)
                and (not self.tags or tags[item] & set(self.tags))
            )
            if any(y is item and x in blocked for x, y, _ in pairs):
                blocked.add(item)
                result.skipped |= {item.ref} if selected else set()
            elif selected and item.kind == "flaky" and failing:
                blocked.add(item)
                result.executed.append(item.name)
                result.failed.add(item.ref)
            elif selected:
                runs, refreshed = item.kind in ("always", "flaky"), item.ref in result.owed
                result.executed += [item.name] * (runs + (refreshed and item.kind != "satisfied"))
                result.owed.discard(item.ref)
                if runs or refreshed or item.kind == "notify":
                    receivers = (y for x, y, refresh in pairs if x is item and refresh)
                    result.owed |= {y.ref for y in receivers if y.kind != "notify"}
        return result
