"""`orch module install` against r10k, from a Forge and Git on loopback."""

import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure, faster_than
from benchmarks.measure import Sample, expect, take_turns
from tests.lab import cache
from tests.lab.module_server import ModuleServer

_FROM_FORGE, _BY_TAG, _BY_BRANCH = 30, 8, 2
_RECORDS = (".git", ".orch-module.json")


def figures(bench: Bench) -> Iterator[Figure]:
    with ModuleServer(bench.project().folder) as server:
        puppetfile = "".join(f"{line}\n" for line in _publish(server))
        ours, theirs = bench.project(), bench.project()
        for project in (ours, theirs):
            project.write("Puppetfile", puppetfile)
        settings = theirs.write("r10k.yaml", json.dumps({"forge": {"baseurl": server.url}}))
        orch = partial(ours.orch, "module", "install", env={"ORCH_FORGE_URL": server.url})
        r10k = partial(theirs.run, "r10k", "puppetfile", "install", "--config", settings)
        count = _FROM_FORGE + _BY_TAG + _BY_BRANCH
        for work, removed in (
            (f"Installing {count} modules with an empty cache", ("modules", ".cache", ".r10k")),
            ("The same from the cache", ("modules",)),
            ("The same with all in place", ()),
        ):
            contenders = {
                "orch": partial(_after_removing, ours, removed, orch),
                "r10k": partial(_after_removing, theirs, removed, r10k),
            }
            times = take_turns(contenders, bench.rounds)
            installed = _files(ours.folder / "modules")
            expect(len({name.split("/")[0] for name in installed}) == count, "every module")
            expect(installed == _files(theirs.folder / "modules"), "the files that r10k installs")
            yield faster_than(work, times, "r10k", at_least=1)


def _publish(server: ModuleServer) -> Iterator[str]:
    """The files of real modules, under as many names as are needed."""
    real = sorted(path for path in cache.puppet_modules().iterdir() if path.is_dir())
    for number in range(_FROM_FORGE + _BY_TAG + _BY_BRANCH):
        name, files = f"module{number}", _files(real[number % len(real)])
        files = {path: it for path, it in files.items() if not path.startswith(("spec/", "meta"))}
        if number < _FROM_FORGE:
            server.release(f"lab-{name}", "1.0.0", files=files)
            yield f"mod 'lab/{name}', '1.0.0'"
        else:
            repository = server.repository(name)
            repository.commit(files, "v1")
            ref = "tag: 'v1'" if number < _FROM_FORGE + _BY_TAG else "branch: 'main'"
            yield f"mod '{name}', git: '{repository.url}', {ref}"


def _after_removing(project: Project, names: tuple[str, ...], run: Callable[[], Sample]) -> Sample:
    for name in names:
        shutil.rmtree(project.folder / name, ignore_errors=True)
    return run()


def _files(folder: Path) -> dict[str, bytes]:
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and set(path.parts).isdisjoint(_RECORDS)
    }
