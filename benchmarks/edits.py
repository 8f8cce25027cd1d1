"""How a run grows with the lines of a diff, and with the resources that edit one file."""

import functools
import json
from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect, take_turns
from tests.lab import Host, Lab

_FILE = "/srv/edited"
_KEY = "type => 'ssh-ed25519', key => 'AAAAC3NzaC1lZDI1NTE5'"
# For each type, its attributes for the entry `$name`.
_EDITORS = {
    "ini_setting": f"path => '{_FILE}', section => 'main', setting => $name, value => 'on'",
    "file_line": f'path => \'{_FILE}\', line => "${{name}} on", match => "^${{name}} "',
    "host": f"target => '{_FILE}', ip => '192.0.2.1'",
    "sshkey": f"target => '{_FILE}', {_KEY}",
}


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        host, project = lab.host(), bench.project()
        project.use(lab, [host])
        work = "`--diff` of 30,000 lines, half changed"
        yield _growth(bench, work, functools.partial(_diff, project, host), 30_000)
        for kind in _EDITORS:
            edit = functools.partial(_edit, project, host, kind)
            yield _growth(bench, f"2,000 `{kind}` in one file", edit, 2000)
            backups = host.read("/var/lib/orch/backups/v1/index").count(_FILE)
            yield Figure("The backups for that", "in one run", backups, "", at_most=1)


def _growth(bench: Bench, work: str, run: Callable[[int], Sample], size: int) -> Figure:
    contenders = {"tenth": lambda: run(size // 10), "whole": lambda: run(size)}
    tenth, whole = take_turns(contenders, bench.rounds).values()
    measured = f"{whole.seconds:.2f} s; a tenth {tenth.seconds:.2f} s"
    return Figure(work, measured, whole.seconds / tenth.seconds, "x the time", at_most=10)


def _diff(project: Project, host: Host, size: int) -> Sample:
    host.write(_FILE, "".join(f"line {number}\n" for number in range(size)))
    new = "".join(f"{'new' if number % 2 else 'line'} {number}\n" for number in range(size))
    project.write("modules/site/files/new", new)
    project.write("site.pp", f"file {{ '{_FILE}': source => 'puppet:///modules/site/new' }}")
    sample = project.orch("run", "-t", "all", "--diff")
    shown = sample.stdout.count("-line "), sample.stdout.count("+new ")
    expect(shown == (size // 2, size // 2), "every other line to be shown as changed")
    return sample


def _edit(project: Project, host: Host, kind: str, count: int) -> Sample:
    host.run("rm -rf /var/lib/orch/backups")
    host.write(_FILE, "# kept\n")
    names = [f"entry{number}" for number in range(count)]
    project.write("site.pp", f"{names}.each |$name| {{ {kind} {{ $name: {_EDITORS[kind]} }} }}")
    sample = project.orch("run", "-t", "all", "--format", "json")
    changed = json.loads(sample.stdout)["items"][0]["value"]["summary"]["changed"]
    expect(changed == count and set(names) <= set(host.read(_FILE).split()), "every entry")
    return sample
