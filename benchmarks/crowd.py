"""Ten thousand targets against a thousand. Each has its own name and login, on fifty sshds."""

import json
from collections.abc import Iterator, Sequence

import yaml

from benchmarks import workload
from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect
from tests.lab import Host, Lab

SMALL, LARGE, SERVERS = 1000, 10_000, 50
# A preview, since the targets of one sshd would otherwise wait for each other's lock.
ARGUMENTS = {"command": ["command", "hostname"], "run": ["run", "--noop"]}


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        project, hosts = bench.project(), lab.hosts(SERVERS)
        for verb in ARGUMENTS:
            samples = []
            for count in (SMALL, LARGE):
                populate(project, lab, hosts, count)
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


def populate(project: Project, lab: Lab, hosts: Sequence[Host], count: int) -> None:
    """An inventory of `count` names for these hosts, none of which has any of the resources."""
    project.use(lab, hosts)
    project.write("site.pp", workload.manifest())
    inventory = yaml.safe_load((project.folder / "inventory.yaml").read_text())
    servers = inventory["targets"]
    targets = [servers[n % len(servers)] | {"name": f"node{n}"} for n in range(count)]
    project.write("inventory.yaml", json.dumps(inventory | {"targets": targets}))


def _run(project: Project, verb: str, count: int) -> Sample:
    sample = project.orch(*ARGUMENTS[verb], "-t", "all", "--format", "json", watch_memory=True)
    check(sample, verb, count, SERVERS)
    return sample


def check(sample: Sample, verb: str, count: int, servers: int) -> None:
    values = [item["value"] for item in json.loads(sample.stdout)["items"]]
    if verb == "run":
        expect([len(it["resources"]) for it in values] == [50] * count, "50 changes to make each")
    else:
        names = [f"web{number % servers + 1}\n" for number in range(count)]
        expect([value["stdout"] for value in values] == names, "each host's name")
