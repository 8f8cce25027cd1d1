"""A Hiera level for each node that matches no file, against the same site without it."""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect, take_turns
from tests.lab import Lab

HOSTS, PAGES = 60, 100
_COMMON = {"name": "common", "path": "common.yaml"}
_BY_NODE = {"name": "node", "path": "nodes/%{trusted.certname}.yaml"}
_SITE = f"""
define page (Integer $port = lookup('port')) {{
  file {{ "/srv/${{title}}": content => inline_template('<%= @title %>:<%= @port %>') }}
}}
Integer[1, {PAGES}].each |$number| {{ page {{ "page${{number}}": }} }}
"""


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        hosts = lab.hosts(HOSTS)
        project = bench.project()
        project.use(lab, hosts)
        project.write("site.pp", _SITE)
        project.write("data/common.yaml", "port: 80\n")
        _run(project, [_COMMON])
        expect(all(host.read("/srv/page1") == "page1:80" for host in hosts), "the pages")
        contenders = {
            "with": partial(_run, project, [_BY_NODE, _COMMON]),
            "without": partial(_run, project, [_COMMON]),
        }
        more, less = (sample.seconds for sample in take_turns(contenders, bench.rounds).values())
    work = f"A Hiera level for each node, {HOSTS} hosts"
    yield Figure(work, f"{more:.2f} s, and {less:.2f} s without", more / less, "x the time", 1.1)


def _run(project: Project, levels: list[dict[str, str]]) -> Sample:
    project.write("hiera.yaml", json.dumps({"version": 5, "hierarchy": levels}))
    sample = project.orch("run", "-t", "all", "--format", "json")
    totals = [item["value"]["summary"]["total"] for item in json.loads(sample.stdout)["items"]]
    expect(totals == [PAGES] * HOSTS, "every page on every host")
    return sample
