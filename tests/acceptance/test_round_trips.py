"""A far host costs the same waits for a large catalog as for a small one."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tasks.runner.contents import STREAMED_FROM

COUNTING_ORCH = Path(__file__).with_name("counting_orch.py")

FIVE_RESOURCES = """
file { "${root}": ensure => directory }
file { "${root}/inline": content => "${root}\n", notify => Exec[$root] }
file { "${root}/copied": source => "puppet:///modules/site/${number}" }
file { "${root}/link": ensure => link, target => 'inline' }
exec { $root: command => "/bin/touch ${root}/refreshed", refreshonly => true }
"""


@pytest.fixture
def cost(orch, shared_host):
    """The logins and round trips of a run, which must change so many resources."""
    orch.use(shared_host)

    def run(manifest, changed):
        orch.write("site.pp", manifest)
        logins = shared_host.logins
        done = subprocess.run(
            [sys.executable, COUNTING_ORCH, "run", "-t", "web1", "--format=json"],
            cwd=orch.project,
            env=orch.env,
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert json.loads(done.stdout)["items"][0]["value"]["summary"]["changed"] == changed
        return shared_host.logins - logins, int(done.stderr.rpartition("round trips: ")[2])

    return run


def test_500_resources_take_the_round_trips_of_5(orch, cost):
    for number in range(100):
        orch.write(f"modules/site/files/{number}", f"source {number}\n")
    costs = {}
    for size in (5, 500):
        manifest = (
            f"Integer[0, {size // 5 - 1}].each |$number| {{\n"
            f'$root = "/srv/{size}-${{number}}" {FIVE_RESOURCES} }}'
        )
        costs[size] = {"first": cost(manifest, changed=size), "again": cost(manifest, changed=0)}
    # The facts, the catalog, and the content that is missing.
    assert costs[500] == costs[5] == {"first": (1, 4), "again": (1, 3)}


def test_the_count_sees_the_round_trip_that_each_large_file_takes(orch, cost):
    def files(*names):
        for name in names:
            orch.write(f"modules/site/files/{name}", name * STREAMED_FROM)
        return "\n".join(
            f"file {{ '/srv/{name}': source => 'puppet:///modules/site/{name}' }}" for name in names
        )

    _, one = cost(files("a"), changed=1)
    _, two = cost(files("b", "c"), changed=2)
    assert two == one + 1
