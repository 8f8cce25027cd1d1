"""How a run grows with its catalog."""

import json
from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect, median
from tests.lab import Host, Lab

_ROOT = "/srv/growth"


def figures(bench: Bench) -> Iterator[Figure]:
    project = bench.project()
    with Lab() as lab:
        (host,) = lab.hosts(1)
        project.use(lab, [host])
        yield from _growth(project, host, "5,000 resources", _flat, 5000)
        yield from _growth(project, host, "Two classes of 1,000 and one edge", _two_classes, 2000)
        work = "An arrow from 2,000 collected files to 2,000 commands"
        yield from _growth(project, host, work, _two_collectors, 4000)


def _files(numbers: range) -> str:
    return "".join(f"file {{ '{_ROOT}/{number}': content => '{number}' }}\n" for number in numbers)


def _flat(count: int) -> str:
    return _files(range(count))


def _two_classes(count: int) -> str:
    """Each change in the first class is owed to all the commands of the second."""
    commands = "".join(
        f"exec {{ '/bin/echo -n {number} >{_ROOT}/{number}': refreshonly => true }}\n"
        for number in range(count // 2, count)
    )
    classes = f"class a {{ {_files(range(count // 2))} }}\nclass b {{ {commands} }}\n"
    return f"{classes}include b, a\nClass['a'] ~> Class['b']"


def _two_collectors(count: int) -> str:
    commands = "".join(
        f"exec {{ '/bin/echo -n {number} >{_ROOT}/{number}': creates => '{_ROOT}/{number}' }}\n"
        for number in range(count // 2, count)
    )
    return f"{commands}{_files(range(count // 2))}File <| |> -> Exec <| |>"


def _growth(
    project: Project, host: Host, work: str, manifest: Callable[[int], str], count: int
) -> Iterator[Figure]:
    def first_and_second(size: int) -> list[Sample]:
        project.write("site.pp", manifest(size))
        host.run(f"rm -rf {_ROOT}; mkdir {_ROOT}")
        samples = []
        for changed in (size, 0):
            samples.append(project.orch("run", "-t", "all", "--format", "json", watch_memory=True))
            summary = json.loads(samples[-1].stdout)["items"][0]["value"]["summary"]
            expect((summary["total"], summary["changed"]) == (size, changed), f"{changed} changes")
        expect(all(host.read(f"{_ROOT}/{n}") == str(n) for n in range(size)), "every file")
        return samples

    rounds = [
        [*first_and_second(count // 10), *first_and_second(count)]
        for _ in range(project.bench.rounds)
    ]
    small_first, small_second, first, second = map(median, zip(*rounds, strict=True))
    for run, small, large in (("first", small_first, first), ("second", small_second, second)):
        measured = f"{large.seconds:.2f} s; a tenth {small.seconds:.2f} s"
        ratio = large.seconds / small.seconds
        yield Figure(f"{work}, {run} run", measured, ratio, "x the time", at_most=10)
    measured = f"{first.megabytes:.0f} MB; a tenth {small_first.megabytes:.0f} MB"
    ratio = first.megabytes / small_first.megabytes
    yield Figure(f"{work}, the controller", measured, ratio, "x the memory", at_most=10)
