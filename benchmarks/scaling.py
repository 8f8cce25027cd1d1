"""An inventory of 10,000 targets against one of 1,000."""

import base64
import functools
import hmac
import json
import os
from collections.abc import Iterator
from typing import Any

import yaml

from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect, take_turns
from tests.lab import Host, Lab

SMALL, LARGE = 1000, 10_000
_RACK = 20


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        host = lab.host("real")
        fleets = {"small": _Fleet(bench.project(), host, SMALL)}
        fleets["large"] = _Fleet(bench.project(), host, LARGE)
        for work, run in {
            "listing all with their settings": _Fleet.list_in_detail,
            "selecting by groups, globs and ranges": _Fleet.select_by_patterns,
            "selecting half by name": _Fleet.select_by_names,
            "a plan that reads every target's vars": _Fleet.plan,
            "a command on one, with a hashed `known_hosts` of all": _Fleet.command,
        }.items():
            contenders = {size: functools.partial(run, fleet) for size, fleet in fleets.items()}
            small, large = take_turns(contenders, bench.rounds).values()
            yield Figure(
                f"{LARGE:,} targets: {work}",
                f"{large.seconds:.2f} s; {SMALL:,} targets {small.seconds:.2f} s",
                large.seconds / small.seconds,
                "x the time",
                at_most=12,
            )
            yield Figure(
                "The memory for that",
                f"{large.megabytes:.0f} MB; {SMALL:,} targets {small.megabytes:.0f} MB",
                large.megabytes / small.megabytes,
                "x",
                at_most=12,
            )


class _Fleet:
    """Each target is in a rack and a role. Only the host `real` is ever connected to."""

    def __init__(self, project: Project, host: Host, size: int) -> None:
        self._project = project
        self._names = [f"node{number:05}.example.com" for number in range(size)]
        project.use(host.lab, [host])
        racks = [
            {
                "name": f"rack{start // _RACK}",
                "vars": {"rack": start // _RACK},
                "facts": {"place": {"rack": start // _RACK}},
                "targets": [self._entry(number) for number in range(start, start + _RACK)],
            }
            for start in range(0, size, _RACK)
        ]
        inventory = yaml.safe_load((project.folder / "inventory.yaml").read_text())
        inventory["groups"] = [
            {"name": "racks", "facts": {"place": {"site": "north"}}, "groups": racks},
            {"name": "app", "vars": {"role": "app"}, "targets": self._names[::2]},
            {"name": "db", "vars": {"role": "db"}, "targets": self._names[1::2]},
        ]
        project.write("inventory.yaml", yaml.safe_dump(inventory))
        project.write("names", "\n".join(self._names[::2]))
        project.write("bolt-project.yaml", "name: site\n")
        project.write(
            "plans/init.pp",
            "plan site(TargetSpec $targets) {"
            " return get_targets($targets).filter |$each| { $each.vars['role'] == 'db' }.length }",
        )
        real = (project.folder / ".ssh/known_hosts").read_text()
        key = " ".join(real.split()[1:3])
        others = "".join(f"{_hashed(name)} {key}\n" for name in self._names)
        project.write(".ssh/known_hosts", others + real)

    def _entry(self, number: int) -> dict[str, Any]:
        return {"uri": self._names[number], "alias": f"n{number}", "vars": {"number": number}}

    def list_in_detail(self) -> Sample:
        sample, shown = self._orch("inventory", "show", "-t", "racks", "--detail")
        numbers = [target["vars"]["number"] for target in shown["targets"]]
        expect(numbers == list(range(len(self._names))), "every target's vars")
        return sample

    def select_by_patterns(self) -> Sample:
        size = len(self._names)
        selector = f"rack*,&app,!node[00000:{size // 2 - 1:05}].*,!n[1:{size // 10 - 1}]8,!*0.*"
        wanted = [
            self._names[number] for number in range(size // 2, size) if number % 10 in (2, 4, 6)
        ]
        return self._select(selector, wanted)

    def select_by_names(self) -> Sample:
        return self._select("@names", self._names[::2])

    def plan(self) -> Sample:
        sample, count = self._orch("plan", "run", "site", "-t", "racks")
        expect(count == len(self._names) // 2, "the plan to find every database")
        return sample

    def command(self) -> Sample:
        sample, report = self._orch("command", "hostname", "-t", "real")
        expect(report["items"][0]["value"]["stdout"] == "real\n", "the host's name")
        return sample

    def _select(self, selector: str, wanted: list[str]) -> Sample:
        sample, shown = self._orch("inventory", "show", "-t", selector)
        expect(shown["targets"] == wanted, f"{selector} to select {len(wanted)} targets")
        return sample

    def _orch(self, *arguments: str) -> tuple[Sample, Any]:
        sample = self._project.orch(*arguments, "--format", "json", watch_memory=True)
        return sample, json.loads(sample.stdout)


def _hashed(name: str) -> str:
    salt = os.urandom(20)
    parts = (salt, hmac.digest(salt, name.encode(), "sha1"))
    return "|1|" + "|".join(base64.b64encode(part).decode() for part in parts)
