"""The forms that apt's sources take."""

import pytest

from tests.lab.agents import Agents, puppet_agent
from tests.lab.parts import call
from tests.tasks.upgrade.sites import REFRESH, SOURCES, Site

pytestmark = pytest.mark.slow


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
    lists = site.host.output("apt-get indextargets --no-release-info --format '$(URI)'")
    assert "mixed/dists/bookworm/main" in lists
    assert "puppet7" not in lists


def serve_tools_too(repository):
    """The same release gets the component puppet-tools."""
    suite = repository.root / "dists/bookworm"
    call("cp", "-r", suite / "puppet8", suite / "puppet-tools")
    repository.publish()
    release = suite / "Release"
    release.write_text(release.read_text().replace("Components: ", "Components: puppet-tools "))
    repository.key.sign_inline(release, suite / "InRelease")


KEYRING = "/usr/share/keyrings/tools.asc"
STANZA = "Types: deb\nURIs: {url}\nSuites: bookworm\nComponents: {components}\nSigned-By:{key}\n"
NEIGHBOURS = {
    "line": ("tools.list", "deb [signed-by={file}] {url}/ bookworm puppet-tools\n"),
    "same-line": ("tools.list", "deb [signed-by={file}] {url} bookworm puppet8 puppet-tools\n"),
    "same-file": ("puppet8.list", "deb [signed-by={file}] {url} bookworm puppet-tools\n"),
    "inline-key": ("tools.sources", STANZA.replace("{components}", "puppet-tools")),
    "same-stanza": ("puppet8.sources", STANZA.replace("{components}", "puppet7 puppet-tools")),
    "trusted": ("tools.list", "deb [trusted=yes] {url} bookworm puppet-tools\n"),
}


@pytest.mark.parametrize(
    "form",
    [pytest.param(one, marks=[] if one == "line" else pytest.mark.slow) for one in NEIGHBOURS],
)
def test_another_component_of_the_mirror_keeps_its_own_key(site, orch, shared_lab, form):
    host, new = site.host, site.repository(puppet_agent("8.10.0"))
    serve_tools_too(new)
    host.write(KEYRING, new.key.public)
    inline = "".join(f"\n {line or '.'}" for line in new.key.public.splitlines())
    name, text = NEIGHBOURS[form]
    host.write(f"{SOURCES['apt']}/{name}", text.format(url=new.url, file=KEYRING, key=inline))
    if form == "inline-key":
        stranger = orch.write("stranger.asc", shared_lab.new_signing_key().public)
        site.refusal(orch, new, kind="repository", key=stranger)
        assert site.upgrade(orch, new, "--noop")["outcome"] == "would-upgrade"

    value = site.upgrade(orch, new)

    assert site.packages() == {"puppet-agent": "8.10.0"}
    assert bool(value["warnings"]) == (form == "trusted")
    assert "multiple times" not in host.run(REFRESH["apt"]).stderr
    in_use = host.output("apt-get indextargets --format '$(COMPONENT)'")
    assert set(in_use.split()) == {"puppet8", "puppet-tools"}
    assert site.upgrade(orch, new)["repositories"] == []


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
