"""From a hundred hosts to a thousand: time for each host, and the controller's needs."""

import json
from collections.abc import Iterator, Sequence

from benchmarks import workload
from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect
from tests.lab import Host, Lab

SMALL, LARGE = 100, 1000


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        hosts = lab.hosts(LARGE)
        project = bench.project()
        project.use(lab, hosts)
        project.write("site.pp", workload.manifest())
        _run(project, hosts, "run")
        for verb in ("command", "run"):
            small = _run(project, hosts[:SMALL], verb)
            large = _run(project, hosts, verb)
            cramped = _run(project, hosts, verb, open_files=256)
            for setting, sample in (("", large), (" under `ulimit -n 256`", cramped)):
                yield Figure(
                    f"`{verb}` on {LARGE:,} hosts{setting}",
                    f"{sample.seconds:.1f} s; {SMALL} hosts {small.seconds:.1f} s",
                    (sample.seconds / LARGE) / (small.seconds / SMALL),
                    "x the time for each host",
                    at_most=1.2,
                )
            cpu = (large.cpu - small.cpu) / (LARGE - SMALL) * 1000
            yield Figure(
                f"The controller for that `{verb}`",
                f"{cpu:.1f} ms of CPU for each further host; {small.megabytes:.0f} MB for {SMALL}",
                max(large.megabytes, cramped.megabytes),
                " MB",
                at_most=300,
            )


def _run(
    project: Project, hosts: Sequence[Host], verb: str, open_files: int | None = None
) -> Sample:
    arguments = ["command", "hostname"] if verb == "command" else ["run"]
    arguments += ["--targets", f"web[1:{len(hosts)}]", "--format", "json"]
    sample = project.orch(*arguments, watch_memory=True, open_files=open_files)
    if verb == "run":
        workload.check(hosts)
    else:
        said = {item["value"]["stdout"].strip() for item in json.loads(sample.stdout)["items"]}
        expect(said == {host.name for host in hosts}, "every host's name")
    return sample
