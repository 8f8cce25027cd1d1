"""A module's own type converges in the run that installs its command."""

import pytest

pytestmark = pytest.mark.slow


WIDGET = """
from orch_runner.api import Change, Provider

TYPE = {"attributes": {"size": {"type": "String"}}}


class Widget(Provider):
    commands = ["/usr/local/bin/widgetctl"]

    def changes(self):
        run = self.host.commands.run
        name, size = self.resource["name"], self.resource["size"]
        current = run(["widgetctl", "get", name]).stdout.strip()
        if current != size:
            yield Change("size", lambda: run(["widgetctl", "set", name, size]), current, size)


provider = Widget
"""
# The tool comes with a setting of its own: every widget is small until it is set.
TOOL = """#!/bin/sh
case $1 in get) cat /tmp/widget-$2 || echo small ;; set) echo $3 > /tmp/widget-$2 ;; esac
"""
MANIFEST = """
widget { 'stock': size => small }
widget { 'grown': size => large }
-> file { '/tmp/widget-dependent': ensure => file }
file { '/tmp/widget-unrelated': ensure => file }
file { '/usr/local/bin/widgetctl': source => 'puppet:///modules/widgets/widgetctl', mode => 'MODE' }
"""


@pytest.fixture(autouse=True)
def module(orch, shared_host):
    orch.write("modules/widgets/orch/types/widget.py", WIDGET)
    orch.write("modules/widgets/files/widgetctl", TOOL)
    shared_host.run("rm -f /usr/local/bin/widgetctl /tmp/widget-*")


@pytest.mark.parametrize("edge", ["", "File['/usr/local/bin/widgetctl'] -> Widget <| |>"])
def test_one_run_is_enough(runs, edge):
    manifest = MANIFEST.replace("MODE", "0755") + edge
    preview = runs(manifest, "--noop")
    assert preview.having("deferred") == ["Widget[stock]", "Widget[grown]"]
    assert preview.statuses["File[/tmp/widget-dependent]"] == "noop"

    report = runs(manifest)
    assert "Widget[stock]" not in report.statuses
    assert report.resources["Widget[grown]"]["changes"][0]["before"] == "small"
    assert runs.host.read("/tmp/widget-grown") == "large\n"
    assert runs(manifest).statuses == {}


def test_a_tool_that_is_not_executable_fails_only_its_own(runs):
    report = runs(MANIFEST.replace("MODE", "0644"), code=1)
    assert "/usr/local/bin/widgetctl is not executable" in report.error
    assert report.having("skipped") == ["File[/tmp/widget-dependent]"]
    assert runs.host.exists("/tmp/widget-unrelated")
