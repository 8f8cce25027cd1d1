"""Fifty resources in each tool's own words, and the check that a host really has them."""

import json
from collections.abc import Sequence

from benchmarks.measure import expect
from tests.lab import Host

ROOT = "/srv/bench"
FOLDERS = [ROOT, *(f"{ROOT}/folder{number}" for number in range(1, 10))]
FILES = {
    f"{FOLDERS[number % 10]}/file{number}.conf": f"setting = {number}\n" * 10
    for number in range(35)
}
MARKERS = [f"{ROOT}/done{number}" for number in range(5)]
# Each guard leaves a line here, so that a run with nothing to change still proves that it looked.
_TALLY = "/srv/guards"
GUARDED = {f"touch {marker}": f"echo >>{_TALLY}; test -e {marker}" for marker in MARKERS}


def manifest() -> str:
    lines = [f"file {{ '{path}': ensure => directory, mode => '0750' }}" for path in FOLDERS]
    lines += [
        f"file {{ '{path}': content => {json.dumps(content)}, mode => '0640' }}"
        for path, content in FILES.items()
    ]
    lines += [
        f"exec {{ '{command}': unless => '{guard}', path => '/usr/bin:/bin' }}"
        for command, guard in GUARDED.items()
    ]
    return "\n".join(lines)


def pyinfra_deploy() -> str:
    lines = ["from io import StringIO", "from pyinfra.operations import files, server"]
    lines += [f"files.directory({path!r}, mode=750)" for path in FOLDERS]
    lines += [
        f"files.put(StringIO({content!r}), {path!r}, mode=640, create_remote_dir=False)"
        for path, content in FILES.items()
    ]
    lines += [f"server.shell({f'{guard} || {command}'!r})" for command, guard in GUARDED.items()]
    return "\n".join(lines)


def playbook() -> str:
    tasks: list[object] = [
        {"file": {"path": path, "state": "directory", "mode": "0750"}} for path in FOLDERS
    ]
    tasks += [
        {"copy": {"dest": path, "content": content, "mode": "0640"}}
        for path, content in FILES.items()
    ]
    tasks += [{"shell": f"{guard} || {command}"} for command, guard in GUARDED.items()]
    return json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}])


def script() -> str:
    """The least that one Python process on a host has to do for the same result."""
    return f"""
import os, subprocess
for path in {FOLDERS!r}:
    if not os.path.isdir(path): os.mkdir(path)
    if os.stat(path).st_mode & 0o777 != 0o750: os.chmod(path, 0o750)
for path, content in {FILES!r}.items():
    if not os.path.exists(path) or open(path).read() != content:
        with open(path, "w") as file: file.write(content)
    if os.stat(path).st_mode & 0o777 != 0o640: os.chmod(path, 0o640)
for command, guard in {GUARDED!r}.items():
    if subprocess.call(guard, shell=True): subprocess.check_call(command, shell=True)
"""


def wipe(hosts: Sequence[Host]) -> None:
    for host in hosts:
        host.run(f"rm -rf {ROOT} {_TALLY}")


def check(hosts: Sequence[Host]) -> None:
    """Every host is in the wanted state, and its guards ran once since the last check."""
    for host in hosts:
        for path in FOLDERS:
            expect(_mode(host, path) == 0o750, f"the folder {path} on {host.name}")
        for path, content in FILES.items():
            is_right = _mode(host, path) == 0o640 and host.read(path) == content
            expect(is_right, f"the file {path} on {host.name}")
        expect(all(map(host.exists, MARKERS)), f"the commands to have run on {host.name}")
        guards = len(host.read(_TALLY)) if host.exists(_TALLY) else 0
        expect(guards == len(GUARDED), f"{len(GUARDED)} guards to run on {host.name}, not {guards}")
        host.remove(_TALLY)


def _mode(host: Host, path: str) -> int | None:
    return host.path(path).stat().st_mode & 0o777 if host.exists(path) else None
