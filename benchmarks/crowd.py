"""Ten thousand targets against a thousand. Each has its own name and login, on fifty sshds."""

import json
from collections.abc import Iterator

import yaml

from benchmarks import workload
from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect
from tests.lab import Lab

SMALL, LARGE, SERVERS = 1000, 10_000, 50
# A preview, since the targets of one sshd would otherwise wait for each other's lock.
ARGUMENTS = {"command": ["command", "hostname"], "run": ["run", "--noop"]}


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        project = bench.project()
        project.use(lab, lab.hosts(SERVERS))
        project.write("site.pp", workload.manifest())
        project.orch("run", "-t", "all")
        inventory = yaml.safe_load((project.folder / "inventory.yaml").read_text())
        servers = inventory["targets"]
        for verb in ARGUMENTS:
            samples = []
            for count in (SMALL, LARGE):
                targets = [servers[n % SERVERS] | {"name": f"node{n}"} for n in range(count)]
                project.write("inventory.yaml", json.dumps(inventory | {"targets": targets}))
                samples.append(_run(project, verb, count))
            small, large = samples
            yield Figure(
                f"`{verb}` on {LARGE:,} targets",
                f"{large.seconds:.0f} s; {SMALL:,} targets {small.seconds:.1f} s",
                (large.seconds / LARGE) / (small.seconds / SMALL),
                "x the time for each",
                at_most=1.2,
            )
            cpu = (large.cpu - small.cpu) / (LARGE - SMALL) * 1000
            yield Figure(
                f"The controller for that `{verb}`",
                f"{cpu:.1f} ms of CPU for each further one; {small.megabytes:.0f} MB for {SMALL:,}",
                large.megabytes,
                " MB",
                at_most=500,
            )


def _run(project: Project, verb: str, count: int) -> Sample:
    sample = project.orch(*ARGUMENTS[verb], "-t", "all", "--format", "json", watch_memory=True)
    check(sample, verb, count, SERVERS)
    return sample


def check(sample: Sample, verb: str, count: int, servers: int) -> None:
    values = [item["value"] for item in json.loads(sample.stdout)["items"]]
    if verb == "run":
        expect([it["summary"]["unchanged"] for it in values] == [50] * count, "50 resources each")
    else:
        names = [f"web{number % servers + 1}\n" for number in range(count)]
        expect([value["stdout"] for value in values] == names, "each host's name")
