"""The order and the refreshes of resources that a Ruby type generates."""

import shutil
from pathlib import Path

import pytest

from tests.tasks.ruby.conftest import ENTRYCTL
from tests.tasks.ruby.generating import CASES

KIT = Path(__file__).parents[1] / "tasks/ruby/modules/kit"


@pytest.fixture
def twins(twins, tmp_path):
    # Its facts are for other tests.
    shutil.copytree(KIT, tmp_path / "kit", ignore=shutil.ignore_patterns("facter"))
    twins.add_module(tmp_path / "kit")
    for host in twins.hosts:
        host.write("/usr/local/bin/entryctl", ENTRYCTL, 0o755)
    return twins


@pytest.mark.parametrize("name", CASES)
def test_relationships(twins, name):
    manifest, log = CASES[name]
    assert twins(manifest, state="xargs <log", code=2).puppet.state == log


def test_a_purged_resource_notifies_automatically(twins):
    manifest = """
    exec { 'purged': command => '/bin/cp /srv/t/entries /srv/t/seen', refreshonly => true }
    resources { entry: purge => true }
    entry { 'kept=1': }
    """
    both = twins(manifest, setup="printf 'kept=1\\nstray=2\\n' >entries", state="cat seen", code=2)
    assert both.puppet.state == "kept=1"
