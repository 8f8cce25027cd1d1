"""Adding the automatic relationships that Ruby types name to the steps."""

from typing import Any, Dict, Iterable, List, Set, Tuple

from ..errors import InvalidCatalog

Step = Dict[str, Any]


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
        refs = [steps[index]["ref"] for index in _cycle(steps, stuck) if "ref" in steps[index]]
        raise InvalidCatalog(
            f"there is a dependency cycle: {' => '.join([*refs, *refs[:1]])}. "
            "Some of these run after another automatically, as their Ruby type asks."
        )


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
