"""Writing many host names as few ranges, such as web[01-40]."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable

_NUMBER = re.compile(r"([0-9]{1,18})")


def fold_names(names: Iterable[str]) -> list[str]:
    """Each range varies one number: the one that leaves the fewest ranges."""
    shapes: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for name in names:
        parts = _NUMBER.split(name)
        shapes[tuple(parts[::2])].append(parts)
    return [folded for alike in shapes.values() for folded in _fold_alike(alike)]


def _fold_alike(names: list[list[str]]) -> list[str]:
    places = range(len(names[0]) - 2, 0, -2)
    return min((_fold_at(names, place) for place in places), key=len, default=[names[0][0]])


def _fold_at(names: list[list[str]], place: int) -> list[str]:
    numbers: dict[tuple[str, str], list[str]] = defaultdict(list)
    for parts in names:
        numbers["".join(parts[:place]), "".join(parts[place + 1 :])].append(parts[place])
    return [before + _ranges(found) + after for (before, after), found in numbers.items()]


def _ranges(numbers: list[str]) -> str:
    if len(numbers) == 1:
        return numbers[0]
    numbers = sorted(numbers, key=lambda number: (len(number), number))
    runs = [[numbers[0]]]
    for previous, number in itertools.pairwise(numbers):
        if number == str(int(previous) + 1).zfill(len(previous)):
            runs[-1].append(number)
        else:
            runs.append([number])
    return "[" + ",".join(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs) + "]"
