"""Where each vendor keeps the packages for a host."""

import platform

import pytest

from tests.lab.agents import (
    VERSION_FILE,
    Agents,
    gitlab_runner,
    openvox_agent,
    puppet_agent,
)
from tests.tasks.upgrade.sites import Site

OPENSSL = "/opt/puppetlabs/puppet/ssl"
# The kernel is shared, so the host only seems to be in FIPS mode.
IN_FIPS_MODE = '#!/bin/sh\n[ "$1" != /proc/sys/crypto/fips_enabled ] || exec echo 1\n'
IN_FIPS_MODE += 'exec /bin/cat "$@"\n'


@pytest.fixture(scope="module")
def agents(shared_lab):
    return Agents(shared_lab)


def upgrade(site, orch, repository, agent):
    url = f"{repository.server_url}/{{os}}/{{release}}"
    site.upgrade(orch, repository, "--agent", agent, "--repo-url", url)


@pytest.mark.parametrize(
    ("id", "path"),
    [("sles", "sles/15.6"), pytest.param("opensuse-leap", "opensuse/15.6", marks=pytest.mark.slow)],
)
def test_gitlab_has_a_repository_for_each_service_pack(agents, orch, id, path):
    site = Site(agents, "zypper")
    site.host.write("/etc/os-release", f'ID="{id}"\nID_LIKE="suse"\nVERSION_ID="15.6"\n')

    upgrade(site, orch, site.repository(gitlab_runner("17.5.0"), path=path), "gitlab-runner")

    assert site.packages() == {"gitlab-runner": "17.5.0"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="OpenVox has no other FIPS builds")
@pytest.mark.slow
def test_a_fips_host_gets_openvoxs_fips_build_and_keeps_it(agents, orch):
    site = Site(agents, "dnf")
    host = site.host
    (stock,) = openvox_agent("8.19.0")("rpm")
    ordinary = openvox_agent("8.19.0", files=stock.files | {f"{OPENSSL}/openssl.cnf": "ordinary"})
    site.install(site.repository(ordinary, name="openvox8"), "openvox-agent")
    host.write("/usr/local/bin/cat", IN_FIPS_MODE, 0o755)
    files = stock.files | {f"{OPENSSL}/openssl-fips.cnf": "fips"}
    fips = openvox_agent("8.19.0", release="1.redhatfips9", files=files)

    upgrade(site, orch, site.repository(fips, path="redhatfips/9"), "openvox")

    assert host.output("rpm -q --qf '%{RELEASE}' openvox-agent") == "1.redhatfips9"
    assert host.read(f"{OPENSSL}/openssl.cnf") == "fips"
    message = site.refusal(orch, site.repository(puppet_agent("8.20.0")), kind="fips")
    assert "no FIPS build" in message
    assert host.read(VERSION_FILE) == "8.19.0\n"
