"""A restart that a failure or a crash keeps back is made by the next run, once."""

import pytest

pytestmark = pytest.mark.slow


MANIFEST = """
file { '/tmp/app.conf': content => 'new' }
-> exec { 'in between': command => '/bin/sh /tmp/trouble', onlyif => '/bin/test -e /tmp/trouble' }
-> service { 'app':
  ensure    => running,
  status    => '/bin/true',
  start     => '/bin/false',
  restart   => '/bin/echo restarted >> /tmp/restarts',
  subscribe => File['/tmp/app.conf'],
}
"""


@pytest.fixture(autouse=True)
def clean(shared_host):
    shared_host.run("rm -f /tmp/app.conf /tmp/trouble /tmp/restarts /var/lib/orch/owed.json")


@pytest.mark.parametrize("trouble", ["failure", "killed"])
def test_the_next_run_restarts_once(runs, trouble):
    kill = "kill -9 $(pgrep -f '^[^ ]*python3 -IBS')"
    runs.host.write("/tmp/trouble", "exit 1" if trouble == "failure" else kill)
    first = runs(MANIFEST, code=1)
    assert runs.host.read("/tmp/app.conf") == "new"
    if trouble == "failure":
        assert first.owed == ["Service[app]"]
        assert "Service[app] is still owed a refresh for File[/tmp/app.conf]" in repr(first)
    else:
        assert "killed by signal 9" in first.error
        assert first.owed == ["Service[app]"]

    runs.host.remove("/tmp/trouble")
    assert runs(MANIFEST, "--noop").having("noop") == ["Service[app]"]
    assert not runs.host.exists("/tmp/restarts")
    assert runs(MANIFEST).having("changed") == ["Service[app]"]
    assert runs(MANIFEST).statuses == {}
    assert runs.host.read("/tmp/restarts") == "restarted\n"


def test_a_change_that_was_refused_owes_nothing(runs):
    refused = MANIFEST.replace("'new' }", "'new', validate_cmd => '/bin/false %' }")
    assert runs(refused, code=1).owed == []


def test_format_1_is_read_and_a_newer_one_is_left_alone(runs):
    runs.host.write("/tmp/app.conf", "new")
    runs.host.write("/var/lib/orch/owed.json", '{"version": 2}')
    assert "newer orch" in runs(MANIFEST, code=1).error
    runs.host.write("/var/lib/orch/owed.json", '{"version": 1, "owed": {"Service[app]": "X[y]"}}')
    assert runs(MANIFEST).having("changed") == ["Service[app]"]
