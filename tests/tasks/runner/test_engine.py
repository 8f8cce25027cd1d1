"""The compiler, the graph and the real engine, against the model, over random manifests."""

import pytest

from tasks.runner.descriptions import Describer
from tasks.runner.engine import Engine
from tasks.runner.files.backups import Backups
from tasks.runner.files.store import FileStore
from tasks.runner.harness import Harness
from tasks.runner.host import Host
from tasks.runner.owed import OwedRefreshes
from tasks.runner.privacy import SecretPlaces
from tasks.runner.unfinished import UnfinishedWork
from tasks.runner.way_in import WayIn
from tests.compiling import steps_of
from tests.tasks.runner.model import Case, Expected

LOCAL = {"remote": False, "allow_lockout": False}


def run(steps, folder, noop=False):
    (log := folder / "log").write_text("")
    owed, reports = OwedRefreshes(str(folder), lambda *_: None), {}
    files = FileStore(Backups(str(folder), 0, print))
    host = Host({}, files, None, UnfinishedWork(str(folder)), WayIn(LOCAL))
    steps = [step | {"noop": True} if noop else step for step in steps.steps]
    request = {
        "steps": steps,
        "noop": noop,
        "diff": False,
        "show_sensitive": False,
        "private_paths": [],
    }
    harness = Harness(host, Describer(host, request, SecretPlaces(str(folder))), lambda: None)
    Engine(steps, owed, harness.apply, reports.__setitem__).run()

    def having(status):
        return {steps[at]["ref"] for at, report in reports.items() if report["status"] == status}

    still_owed = set(OwedRefreshes(str(folder), lambda *_: None).causes)
    return Expected(log.read_text().split(), having("failed"), having("skipped"), still_owed)


@pytest.mark.parametrize("seeds", [range(start, start + 50) for start in range(0, 300, 50)])
def test_order_failures_tags_and_refreshes_match_the_model(seeds, tmp_path):
    def attributes(name, kind):
        ending = "test ! -e broken" if kind == "flaky" else "true"
        guard = {"refreshonly": "refreshonly => true", "satisfied": "creates => '/'"}.get(kind, "")
        command = f"echo {name} >> log; {ending}"
        return f"command => '{command}', provider => shell, cwd => '{tmp_path}', {guard}"

    for seed in seeds:
        case = Case(seed)
        manifest = case.manifest(attributes)
        everything = steps_of(manifest)

        (tmp_path / "broken").touch()
        first = run(steps_of(manifest, tags=case.tags, skip_tags=case.skip_tags), tmp_path)
        assert first == case.expect(filtered=True, failing=True), f"seed {seed}\n{manifest}"
        assert run(everything, tmp_path, noop=True) == Expected([], set(), set(), first.owed)

        (tmp_path / "broken").unlink()
        second = run(everything, tmp_path)
        assert second == case.expect(filtered=False, failing=False, owed=first.owed), seed
        assert second.owed == set()
