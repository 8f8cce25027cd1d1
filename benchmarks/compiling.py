"""Compiling against Puppet."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.bench import CHECKOUT, Bench, Project
from benchmarks.figures import Figure, faster_than
from benchmarks.measure import Sample, expect, median, take_turns
from tests.lab import cache
from tests.language.comparison import ORACLE, comparable
from tests.language.fleets import host_facts

HOSTS = 200
_SCRIPTS = Path(__file__).with_name("peers")
_APACHE = (CHECKOUT / "tests/language/sites/apache.pp").read_text()
# Left alone, Puppet's fact gathering probes cloud metadata addresses.
_OFFLINE = ("unshare", "-n")


def figures(bench: Bench) -> Iterator[Figure]:
    project = bench.project()
    modules = cache.puppet_modules()
    yield _one_host(project, modules)
    own = [host_facts("debian12", number) for number in range(HOSTS)]
    work = f"The same for {HOSTS} hosts, against Puppet in one warm process"
    yield faster_than(work, _fleet(project, modules, _APACHE, own), "Puppet", at_least=12)
    work = f"The ntp module for {HOSTS} hosts, which can share a catalog"
    yield faster_than(work, _fleet(project, modules, "include ntp", own), "Puppet")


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
            "orch": lambda: project.orch(
                "compile", "--facts", facts_file, "--show-sensitive", "--puppet-version=7"
            ),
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
