"""What each further host costs the controller, the scheduler and the workers of a cluster."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks import crowd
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
        crowd.populate(project, lab, lab.hosts(SERVERS), LARGE)
        cluster.trust(lab)
        cluster.add_workers(*WORKERS)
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
