"""The forms that apt's sources take."""

import pytest

from tests.lab.agents import Agents, puppet_agent
from tests.lab.parts import call
from tests.tasks.upgrade.sites import Site


@pytest.fixture(scope="module")
def agents(shared_lab):
    return Agents(shared_lab)


@pytest.fixture
def site(agents):
    site = Site(agents, "apt")
    site.install(site.repository(puppet_agent("7.34.0"), name="puppet7"), "puppet-agent")
    return site


def test_old_entries_are_retired_and_their_neighbours_stay_on(site, orch):
    dead = site.agents.lab.dead_url
    site.host.write(
        "/etc/apt/sources.list",
        f"deb {dead}base bookworm main contrib\n"
        f"  deb [ arch=amd64 trusted=yes ] {dead}old bookworm puppet7 # mirror\n",
    )
    site.host.write(
        "/etc/apt/sources.list.d/site.sources",
        f"# Ours\nTypes: deb\nURIs:\n {dead}older\nSuites: bookworm\nComponents: puppet6\n\n"
        f"Types: deb\nURIs: {dead}tools\nSuites: ./\n\n"
        f"Types: deb\nURIs: {dead}mixed\nSuites: bookworm\nComponents: main puppet7\n",
    )
    site.host.write(
        "/etc/apt/sources.list.d/pc_repo.sources",
        f"Types: deb\nURIs: {dead}module\nSuites: bookworm\nComponents: main\n",
    )
    new = site.repository(puppet_agent("8.10.0"))

    value = site.upgrade(orch, new)

    in_use = site.host.output("apt-get indextargets --no-release-info --format '$(SITE)'")
    assert set(in_use.split()) == {new.url, f"{dead}base", f"{dead}tools", f"{dead}mixed"}
    assert "pc_repo" in str(value["warnings"])
    assert "site.sources:12" in str(value["warnings"])


def test_a_flat_unsigned_mirror_is_found_and_needs_its_flag(site, orch):
    flat = site.repository(puppet_agent("8.10.0"))
    call("rm", "-r", flat.root / "dists")
    (flat.root / "Packages").write_text(call("apt-ftparchive", "packages", "pool", cwd=flat.root))
    site.refusal(orch, flat, kind="repository")

    site.upgrade(orch, flat, "--no-gpg-check")

    assert site.packages() == {"puppet-agent": "8.10.0"}


def test_the_vendors_own_pin_is_no_hold(site, orch):
    pin = "Package: *\nPin: release o=mirror\nPin-Priority: 1001\n"
    site.host.write("/etc/apt/preferences.d/puppet-release.pref", pin)
    new = site.repository(puppet_agent("8.9.0"), puppet_agent("8.10.0"))

    site.upgrade(orch, new, "--version", "8.9.0")

    assert site.packages() == {"puppet-agent": "8.9.0"}
