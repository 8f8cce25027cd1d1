import json

import pytest

from orchestrator.cli.arguments.options import FleetOptions
from orchestrator.cli.jobs.execution import gather, run_action
from orchestrator.cli.jobs.job import Job
from orchestrator.cli.output.screen import Line, Screen
from orchestrator.fleet.action import Action
from orchestrator.fleet.events import EventKind
from orchestrator.inventory.project import Project
from orchestrator.inventory.target import Target
from transports.options import LocalOptions


class Changing(Action):
    name = "test"

    async def perform(self, visit):
        visit.emit(EventKind.STDOUT, "shown only in a stream")
        visit.emit(EventKind.CHANGE, "one\ntwo")
        visit.emit(EventKind.WARNING, "careful")
        visit.value["changes"] = 2


@pytest.fixture
def job(tmp_path):
    def make(**settings):
        project = Project(tmp_path, (), tmp_path / "hiera.yaml", **settings)
        return Job(project, Screen(), None, [Target("a", "local", LocalOptions())])

    return make


def describe(result):
    return [Line(f"{result.value['changes']} changes")]


def test_changes_go_to_stdout_and_warnings_to_stderr(job, capfd):
    assert run_action(job(), FleetOptions(), Changing(), describe, status=lambda _: 6) == 6
    out, err = capfd.readouterr()
    assert out.startswith("a | one\na | two\na: succeeded\n  2 changes\n")
    assert err == "a | Warning: careful\n"


def test_events_stay_out_of_json(job, capfd):
    assert run_action(job(format="json"), FleetOptions(), Changing(), describe) == 0
    out, err = capfd.readouterr()
    assert json.loads(out)["items"][0]["value"] == {"changes": 2}
    assert err == "a | Warning: careful\n"


def test_gather_leaves_stdout_to_its_caller(job, capfd):
    def present(report):
        return report.results[0].value["changes"]

    assert gather(job(), FleetOptions(), Changing(), present) == 2
    assert capfd.readouterr().out == ""
