"""Hosts are booted, since Puppet and Facter must run where the network is private."""

import shutil
from pathlib import Path

import pytest

from tests.runs import Runs

ENTRYCTL = "#!/bin/sh\ncat /srv/t/entries 2>/dev/null || true\n"


@pytest.fixture(scope="module")
def bare(shared_lab, portable_runtime):
    """Debian 12 without Ruby."""
    return shared_lab.systemd_host()


@pytest.fixture(scope="module")
def with_puppet(shared_lab, trixie_image):
    return shared_lab.systemd_host(suite="trixie")


@pytest.fixture
def kit(orch):
    shutil.copytree(Path(__file__).with_name("modules"), orch.project / "modules")


def afresh(orch, host):
    host.run("rm -rf /srv/t /var/lib/orch/owed*; mkdir -p /srv/t")
    host.write("/usr/local/bin/entryctl", ENTRYCTL, 0o755)
    return Runs(orch, host)


@pytest.fixture
def runs(orch, kit, bare):
    return afresh(orch, bare)
