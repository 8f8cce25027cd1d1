"""Adding to the steps the relationships that only Ruby knows: automatic and generated ones."""

from typing import Any, Dict, Iterable, List, Set, Tuple

from ..errors import InvalidCatalog

Step = Dict[str, Any]
# The steps `first` and `then`, `why` in words, and whether it `yields` to an opposite edge.
Edge = Dict[str, Any]


def add_edges(steps: List[Step], edges: Iterable[Tuple[int, int, bool]]) -> None:
    """Each is a step, one that follows it, and whether a change refreshes that one.

    As in Puppet, one yields to any direct edge between the two, and a longer cycle is an error.
    """
    for first, then, refreshes in edges:
        is_related = first in steps[then].get("after", ()) or then in steps[first].get("after", ())
        if first != then and not is_related:
            steps[then].setdefault("after", []).append(first)
            if refreshes:
                steps[first].setdefault("notifies", []).append(then)
    stuck = _never_ready(steps)
    if stuck:
        raise InvalidCatalog(
            f"there is a dependency cycle: {_named(steps, _cycle(steps, stuck))}. "
            "Some of these run after another automatically, as their Ruby type asks."
        )


def add_generated_edges(steps: List[Step], edges: List[Edge]) -> None:
    """A generated resource is applied in its parent's step, which therefore takes its edges."""
    edges = [edge for edge in edges if not _yields(steps, edge)]
    for edge in edges:
        after = steps[edge["then"]].setdefault("after", [])
        if edge["first"] not in after:
            after.append(edge["first"])
    stuck = _never_ready(steps) if edges else None
    if stuck:
        cycle = _cycle(steps, stuck)
        pairs = set(zip(cycle, cycle[1:] + cycle[:1]))
        why = next(edge["why"] for edge in edges if (edge["first"], edge["then"]) in pairs)
        raise InvalidCatalog(
            f"{why}. orch applies a generated resource in its parent's turn, "
            f"and that makes a dependency cycle: {_named(steps, cycle)}"
        )


def add_receivers(steps: List[Step], receivers: List[Dict[str, Any]]) -> Dict[str, int]:
    """Give a step to each generated resource that can be refreshed. Returns them by reference."""
    positions = {}
    for each in receivers:
        parent, position = steps[each["step"]], len(steps)
        steps.append(
            {
                "role": "filtered",
                "ref": each["ref"],
                "refreshable": True,
                "noop": parent.get("noop"),
            }
        )
        parent.setdefault("generated", []).append(position)
        for source in each["sources"]:
            steps[source].setdefault("notifies", []).append(position)
        positions[each["ref"]] = position
    return positions


def judge(steps: List[Step], current: int, edge: Edge) -> str:
    """Whether an edge of the step that is being taken `yields`, is `kept` or is `broken`."""
    if _yields(steps, edge):
        return "yields"
    if edge["then"] == current:
        return "kept" if steps[edge["first"]].get("went_well") else "broken"
    return "broken" if "went_well" in steps[edge["then"]] else "kept"


def _yields(steps: List[Step], edge: Edge) -> bool:
    return bool(edge["yields"]) and edge["then"] in steps[edge["first"]].get("after", ())


def _named(steps: List[Step], cycle: List[int]) -> str:
    refs = [steps[index]["ref"] for index in cycle if "ref" in steps[index]]
    return " => ".join([*refs, *refs[:1]])


def _never_ready(steps: List[Step]) -> Set[int]:
    unmet = [len(step.get("after", ())) for step in steps]
    dependents: List[List[int]] = [[] for _ in steps]
    for index, step in enumerate(steps):
        for earlier in step.get("after", ()):
            dependents[earlier].append(index)
    ready = [index for index, count in enumerate(unmet) if not count]
    for index in ready:
        for dependent in dependents[index]:
            unmet[dependent] -= 1
            if not unmet[dependent]:
                ready.append(dependent)
    return set(range(len(steps))) - set(ready)


def _cycle(steps: List[Step], stuck: Set[int]) -> List[int]:
    """Each stuck step waits for another, so walking backwards must come round."""
    walked: List[int] = []
    index = min(stuck)
    while index not in walked:
        walked.append(index)
        index = next(each for each in steps[index]["after"] if each in stuck)
    return walked[walked.index(index) :][::-1]
