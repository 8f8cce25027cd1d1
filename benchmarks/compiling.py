"""Compiling against Puppet, and how a run grows with its catalog."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.bench import CHECKOUT, Bench, Project
from benchmarks.figures import Figure, faster_than
from benchmarks.measure import Sample, expect, median, take_turns
from tests.lab import Host, Lab, cache
from tests.language.comparison import ORACLE, comparable
from tests.language.fleets import host_facts

HOSTS = 200
_SCRIPTS = Path(__file__).with_name("peers")
_APACHE = (CHECKOUT / "tests/language/sites/apache.pp").read_text()
# Left alone, Puppet's fact gathering probes cloud metadata addresses.
_OFFLINE = ("unshare", "-n")
_ROOT = "/srv/growth"


def figures(bench: Bench) -> Iterator[Figure]:
    project = bench.project()
    modules = cache.puppet_modules()
    yield _one_host(project, modules)
    own = [host_facts("debian12", number) for number in range(HOSTS)]
    work = f"The same for {HOSTS} hosts, against Puppet in one warm process"
    yield faster_than(work, _fleet(project, modules, _APACHE, own), "Puppet", at_least=3)
    work = f"The ntp module for {HOSTS} hosts, which can share a catalog"
    yield faster_than(work, _fleet(project, modules, "include ntp", own), "Puppet")
    with Lab() as lab:
        (host,) = lab.hosts(1)
        project.use(lab, [host])
        yield from _growth(project, host, "5,000 resources", _flat, 5000)
        yield from _growth(project, host, "Two classes of 1,000 and one edge", _two_classes, 2000)


def _one_host(project: Project, modules: Path) -> Figure:
    facts = host_facts("debian12", 0)
    manifest = project.write("site.pp", _APACHE)
    facts_file = project.write("facts.json", json.dumps(facts))
    project.write("bolt-project.yaml", json.dumps({"name": "bench", "modulepath": [str(modules)]}))
    command: list[str | Path] = [*_OFFLINE, "puppet", "catalog", "compile", "--render-as=json"]
    command += [f"--certname={facts['fqdn']}", f"--manifest={manifest}", f"--modulepath={modules}"]
    command += [f"--{name}dir={project.folder}/puppet/{name}" for name in ("conf", "var", "code")]
    command += [f"--{name}dir={project.folder}/puppet/{name}" for name in ("log", "run", "public")]
    # Puppet reads the same file of facts, which spares it Facter's time.
    env = {"RUBYLIB": str(ORACLE / "fixedfacts"), "FIXED_FACTS": str(facts_file)}
    times = take_turns(
        {
            "orch": lambda: project.orch("compile", "--facts", facts_file, "--show-sensitive"),
            "Puppet": lambda: project.run(*command, "--log_level=err", env=env),
        },
        project.bench.rounds,
    )
    _expect_equal(*([json.loads(sample.stdout)] for sample in times.values()))
    work = "A site with the apache module, against `puppet catalog compile`"
    return faster_than(work, times, "Puppet", at_least=1)


def _fleet(
    project: Project, modules: Path, code: str, fleet: list[dict[str, Any]]
) -> dict[str, Sample]:
    inputs = [project.write("site.pp", code), modules, project.write("h.json", json.dumps(fleet))]

    def timed(output: str, *program: str | Path) -> Sample:
        sample = project.run(*program, *inputs, output)
        return replace(sample, seconds=float(sample.stdout))

    python = project.bench.orch.with_name("python")
    script = _SCRIPTS / "orch_catalogs.py"
    times = {
        "orch": median([timed("orch.json", python, script) for _ in range(project.bench.rounds)]),
        # Once is enough for what takes minutes.
        "Puppet": timed("Puppet.json", *_OFFLINE, "ruby", _SCRIPTS / "puppet_catalogs.rb"),
    }
    _expect_equal(*(json.loads((project.folder / f"{name}.json").read_text()) for name in times))
    return times


def _expect_equal(ours: list[Any], theirs: list[Any]) -> None:
    expect(ours and len(ours) == len(theirs), "a catalog for each host")
    for our, their in zip(ours, theirs, strict=True):
        same = our["name"] == their["name"] and comparable(our) == comparable(their)
        expect(same, f"Puppet's catalog for {their['name']}")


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
        yield Figure(f"{work}, {run} run", measured, ratio, "x the time", at_most=12)
    measured = f"{first.megabytes:.0f} MB; a tenth {small_first.megabytes:.0f} MB"
    ratio = first.megabytes / small_first.megabytes
    yield Figure(f"{work}, the controller", measured, ratio, "x the memory", at_most=12)
