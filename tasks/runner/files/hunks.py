"""The hunks of a unified diff, in a time that grows with the number of lines and no faster.

difflib can take minutes over a few thousand scattered changes. `orch diff` runs this file on the
controller too, so it imports nothing of the runner.
"""

from bisect import bisect_left
from collections import Counter
from typing import Dict, Iterator, List, Sequence, Tuple

Lines = Sequence[str]
Pair = Tuple[int, int]  # the positions of one line in the old text and in the new

_WINDOW = 4096
# A few unique lines may just have moved, and would then tear apart all the others.
_MOST_LINES_PER_ANCHOR = 16


def hunks(old: Lines, new: Lines, context: int = 3) -> Iterator[Tuple[str, List[str]]]:
    """Each hunk's `@@` line, and its lines behind ' ', '-' or '+'."""
    groups: List[List[Tuple[int, int, int, int]]] = []
    i = j = 0
    for next_i, next_j in [*_kept(old, new), (len(old), len(new))]:
        if (next_i, next_j) != (i, j):
            if not groups or i - groups[-1][-1][1] > 2 * context:
                groups.append([])
            groups[-1].append((i, next_i, j, next_j))
        i, j = next_i + 1, next_j + 1
    for group in groups:
        before, after = min(context, group[0][0]), min(context, len(old) - group[-1][1])
        start = shown = group[0][0] - before
        lines: List[str] = []
        for i, next_i, j, next_j in group:
            for mark, part in (" ", old[shown:i]), ("-", old[i:next_i]), ("+", new[j:next_j]):
                lines += [mark + line for line in part]
            shown = next_i
        lines += [" " + line for line in old[shown : shown + after]]
        spans = _span(start, shown + after), _span(group[0][2] - before, group[-1][3] + after)
        yield "@@ -{} +{} @@".format(*spans), lines


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _kept(old: Lines, new: Lines) -> List[Pair]:
    """The lines that stay. As in patience diff, those that occur once split the rest."""
    kept: List[Pair] = []
    pending = [(0, len(old), 0, len(new))]
    while pending:
        i, old_end, j, new_end = pending.pop()
        while i < old_end and j < new_end and old[i] == new[j]:
            kept.append((i, j))
            i, j = i + 1, j + 1
        while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
            old_end, new_end = old_end - 1, new_end - 1
            kept.append((old_end, new_end))
        if set(old[i:old_end]).isdisjoint(new[j:new_end]):
            continue
        in_old, in_new = Counter(old[i:old_end]), Counter(new[j:new_end])
        rows = [at for at in range(i, old_end) if old[at] in in_new]
        columns = [at for at in range(j, new_end) if new[at] in in_old]
        unique = {new[at]: at for at in columns if in_old[new[at]] == in_new[new[at]] == 1}
        anchors = _rising([(at, unique[old[at]]) for at in rows if old[at] in unique])
        if len(anchors) * _MOST_LINES_PER_ANCHOR < min(len(rows), len(columns)):
            common = _in_windows([old[at] for at in rows], [new[at] for at in columns])
            kept += [(rows[row], columns[column]) for row, column in common]
            continue
        kept += anchors
        for next_i, next_j in [*anchors, (old_end, new_end)]:
            if i < next_i and j < next_j:
                pending.append((i, next_i, j, next_j))
            i, j = next_i + 1, next_j + 1
    return sorted(kept)


def _rising(pairs: List[Pair]) -> List[Pair]:
    """The most pairs that are in order on the new side too."""
    ends: List[int] = []  # for each length, the lowest position at which such a chain can end
    lengths = []
    for _, position in pairs:
        length = bisect_left(ends, position)
        ends[length : length + 1] = [position]
        lengths.append(length)
    chain: List[Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths)):
        if length == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _in_windows(old: Lines, new: Lines) -> Iterator[Pair]:
    """A common subsequence, which is the longest if both sides fit in a window."""
    i = j = 0
    while i < len(old) and j < len(new):
        # What is paired in a window's second half may have a better partner beyond it.
        rows, columns = (
            left if left <= _WINDOW else _WINDOW // 2 for left in (len(old) - i, len(new) - j)
        )
        found = _longest_common(old[i : i + _WINDOW], new[j : j + _WINDOW])
        sure = [(i + row, j + column) for row, column in found if row < rows and column < columns]
        sure = sure or [(i + row, j + column) for row, column in found[:1]]
        yield from sure
        if sure:
            i, j = sure[-1][0] + 1, sure[-1][1] + 1
        elif len(old) - i > len(new) - j:
            i += rows
        else:
            j += columns


def _longest_common(old: Lines, new: Lines) -> List[Pair]:
    """The usual table of lengths for all tails, with each row as one integer.

    A set bit says that a tail of `new` has as much in common without its first line.
    """
    places: Dict[str, int] = {}
    for bit, line in enumerate(reversed(new)):
        places[line] = places.get(line, 0) | 1 << bit
    table = [(1 << len(new)) - 1]
    for line in reversed(old):
        hits = table[-1] & places.get(line, 0)
        table.append(((table[-1] + hits) | (table[-1] - hits)) & table[0])
    pairs = []
    i = j = 0
    while i < len(old) and j < len(new):
        if old[i] == new[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif table[len(old) - i] >> (len(new) - j - 1) & 1:
            j += 1
        else:
            i += 1
    return pairs
