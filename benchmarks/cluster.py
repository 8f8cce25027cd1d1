"""What each further host costs the controller, the scheduler and the workers of a cluster."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks import crowd, workload
from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure
from benchmarks.measure import Sample
from tests.lab import Lab
from tests.lab.cluster import Cluster

SMALL, LARGE, SERVERS = 200, 700, 20
WORKERS = ("one", "two")


def figures(bench: Bench) -> Iterator[Figure]:
    # The workers need the controller's orch, and Dask.
    bench = Bench(bench.scratch, bench.rounds, bench.slow_peers, editable=True)
    with Lab() as lab, Cluster(bench.scratch / "cluster", tls=True) as cluster:
        project = bench.project()
        project.use(lab, lab.hosts(SERVERS))
        project.write("site.pp", workload.manifest())
        project.orch("run", "-t", "all")
        cluster.trust(lab)
        cluster.add_workers(*WORKERS)
        inventory = yaml.safe_load((project.folder / "inventory.yaml").read_text())
        servers = inventory["targets"]
        targets = [servers[n % SERVERS] | {"name": f"node{n}"} for n in range(LARGE)]
        project.write("inventory.yaml", json.dumps(inventory | {"targets": targets}))
        _run(project, cluster, "run", len(WORKERS))  # The workers load orch.
        for verb in crowd.ARGUMENTS:
            (small, few), (large, many) = (_run(project, cluster, verb, n) for n in (SMALL, LARGE))
            each = {who: (many[who] - few[who]) / (LARGE - SMALL) * 1000 for who in many}
            kilobytes = (large.megabytes - small.megabytes) / (LARGE - SMALL) * 1024
            yield Figure(
                f"`{verb}` on a cluster: CPU for each further host",
                ", ".join(f"{who} {cost:.1f} ms" for who, cost in each.items())
                + f"; {kilobytes:.0f} kB on the controller",
                each["workers"] / each["controller"],
                "x as much on the workers",
                at_least=3,
            )


def _run(
    project: Project, cluster: Cluster, verb: str, count: int
) -> tuple[Sample, dict[str, float]]:
    def spent() -> tuple[float, float]:
        scheduler, *workers = (_cpu(cluster.processes[it].pid) for it in ("scheduler", *WORKERS))
        return scheduler, sum(workers)

    flags = ["-t", f"node[0:{count - 1}]", "--format", "json", "--cluster", cluster.address]
    before = spent()
    sample = project.orch(*crowd.ARGUMENTS[verb], *flags, env=cluster.env, watch_memory=True)
    scheduler, workers = (now - then for now, then in zip(spent(), before, strict=True))
    crowd.check(sample, verb, count, SERVERS)
    return sample, {"controller": sample.cpu, "scheduler": scheduler, "workers": workers}


def _cpu(pid: int) -> float:
    """Seconds, with those of the children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
