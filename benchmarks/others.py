"""Fifty resources on twenty hosts, against the tools that are too slow to run several times."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.converge import contenders_on
from benchmarks.figures import Figure, faster_than
from benchmarks.measure import take_turns
from tests.lab import Lab


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        quick, slow = contenders_on(bench, lab, lab.hosts(20), lab.port)
        quick["orch"]()
        times = take_turns({"orch": quick["orch"]}, bench.rounds) | take_turns(slow, 1)
    for name in slow:
        yield faster_than("50 resources on 20 hosts, nothing to change", times, name)
