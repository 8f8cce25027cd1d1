"""Upgrades that go through, on real dnf, apt and zypper with signed repositories."""

import base64

import pytest

from tests.lab.agents import (
    DISABLED_LOCK,
    JOURNAL,
    PUPPET_CONF,
    RUNNER_CONF,
    SSL,
    Agents,
    gitlab_runner,
    openvox_agent,
    plain_package,
    puppet_agent,
)
from tests.tasks.upgrade.sites import REFRESH, Site, managers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def expired_key(shared_lab):
    return shared_lab.signing_key.lapse()


@pytest.fixture(scope="module")
def agents(shared_lab, expired_key):
    return Agents(shared_lab)


@pytest.mark.parametrize("manager", managers(quick="dnf"))
def test_stale_metadata_dead_repositories_and_an_expired_key(agents, manager, orch, expired_key):
    site = Site(agents, manager)
    old = site.repository(puppet_agent("7.34.0"), name="puppet7")
    site.install(old, "puppet-agent")
    new, unrelated = (
        site.repository(name="puppet8"),
        site.repository(name="other", component="main"),
    )
    site.enable(new)
    site.host.run(REFRESH[manager])
    site.enable(unrelated)
    old.stop()
    unrelated.stop()
    agents.publish(manager, new, puppet_agent("8.9.0"), puppet_agent("8.10.0"))
    key_id = site.key_id
    if manager == "apt":
        site.host.write("/etc/apt/keyrings/puppet8.asc", expired_key)
        site.host.hide("gpg")
    else:
        site.host.write("/srv/expired", expired_key)
        site.host.run(f"rpm -e {key_id} && rpm --import /srv/expired")
        stale = site.host.output(f"rpm -q --qf '%{{PUBKEYS}}' {key_id}")
    neighbour = site.host.read(site.source_file("other"))
    armour = new.key.public.partition("\n\n")[2].partition("\n=")[0]

    value = site.upgrade(orch, new, key=orch.write("key.gpg", base64.b64decode(armour)))

    assert (value["outcome"], value["before"]["version"]) == ("upgraded", "7.34.0")
    assert site.packages() == {"puppet-agent": "8.10.0"}
    assert site.host.read(site.source_file("other")) == neighbour
    if manager != "apt":
        assert stale not in site.host.output(f"rpm -q --qf '%{{PUBKEYS}}' {key_id}")
    # The old repository is still dead, so this passes only if it is off.
    site.host.remove(site.source_file("other"))
    site.host.run(REFRESH[manager])


@pytest.mark.parametrize("manager", managers(quick="apt"))
def test_a_change_of_vendor_keeps_configuration_and_service(agents, manager, orch):
    site = Site(agents, manager, systemd=True)
    site.install(site.repository(puppet_agent("7.34.0"), name="puppet7"), "puppet-agent")
    files = {
        PUPPET_CONF: "[agent]\r\nenvironment = staging",
        f"{SSL}/certs/web1.pem": "certificate",
    }
    for path, text in files.items():
        site.host.write(path, text)
    site.host.run("update-rc.d puppet defaults; update-rc.d puppet disable; service puppet start")
    process, enabled = site.service()
    assert process
    assert not enabled
    new = site.repository(openvox_agent("8.19.0"), component="openvox8")

    value = site.upgrade(orch, new, "--agent", "openvox")

    assert (value["before"]["name"], value["after"]["name"]) == ("puppet-agent", "openvox-agent")
    assert site.packages() == {"openvox-agent": "8.19.0"}
    assert {path: site.host.read(path) for path in files} == files
    assert site.service()[0] not in (None, process)
    assert not site.service()[1]
    assert not site.host.exists(DISABLED_LOCK)


@pytest.mark.parametrize("manager", managers(quick="apt"))
def test_a_host_at_the_version_gets_the_repositories_too(agents, manager, orch):
    site = Site(agents, manager)
    old = site.repository(puppet_agent("8.10.0"), name="puppet7")
    site.install(old, "puppet-agent")
    site.host.run("/etc/init.d/puppet start")
    service = site.service()
    new = site.repository(puppet_agent("8.10.0"))
    old.stop()

    value = site.upgrade(orch, new)

    assert value["outcome"] == "unchanged"
    assert [one["change"] for one in value["repositories"]] == ["retire", "add"]
    assert site.service() == service
    site.host.run(REFRESH[manager])
    assert site.upgrade(orch, new)["repositories"] == []


@pytest.mark.parametrize("manager", managers(quick="zypper"))
def test_flags_lift_each_refusal_and_the_hold_stays(agents, manager, orch):
    site = Site(agents, manager)
    old = site.repository(openvox_agent("8.19.0"), plain_package("bystander"), name="openvox8")
    site.install(old, "openvox-agent", "bystander")
    hold, holds = {
        "dnf": ("echo 'exclude=*-agent' >>/etc/dnf/dnf.conf", "cat /etc/dnf/dnf.conf"),
        "apt": ("apt-mark hold openvox-agent", "apt-mark showhold"),
        "zypper": ("zypper addlock '*-agent'", "zypper locks"),
    }[manager]
    site.host.run(hold)
    new = site.repository(puppet_agent("8.5.0", obsoletes=["bystander"]))
    flags = ["--allow-downgrade", "--allow-remove", "bystander"]
    if manager == "apt":
        assert "openvox-agent is on hold" in site.refusal(orch, new, *flags, kind="held")

    value = site.upgrade(orch, new, *flags, "--override-holds")

    assert value["outcome"] == "downgraded"
    assert site.packages() == {"puppet-agent": "8.5.0"}
    assert ("puppet-agent" if manager == "apt" else "*-agent") in site.host.output(holds)


@pytest.mark.parametrize("manager", managers(quick="apt"))
def test_puppet_cores_key_is_kept_for_root_alone(agents, manager, orch):
    secret = "k3y$'\"&x"
    site = Site(agents, manager)
    site.install(site.repository(puppet_agent("8.10.0"), name="puppet8"), "puppet-agent")
    core = site.repository(puppet_agent("8.11.0"), auth=("forge-key", secret))

    site.upgrade(orch, core, env={"ORCH_REPO_PASSWORD": secret})

    assert site.packages() == {"puppet-agent": "8.11.0"}
    assert "k3y" not in repr(site.outcome)
    places = "/etc/apt /etc/zypp /etc/yum.repos.d /var/log /var/lib/orch"
    (file,) = site.host.output(f"grep -rlF 'k3y$' {places}").splitlines()
    assert site.host.output(f"stat -c %a {file}") == "600"
    site.host.run(REFRESH[manager])


@pytest.mark.parametrize("manager", managers(quick="apt"))
def test_gitlab_runner_gets_its_helper_images_and_its_hook_once(agents, manager, orch):
    site = Site(agents, manager)
    old = site.repository(gitlab_runner("17.5.0"), name="runner_gitlab-runner", component="main")
    site.install(old, "gitlab-runner")
    site.host.write(RUNNER_CONF, 'token = "t"\n', 0o600)
    site.host.run(f"/etc/init.d/gitlab-runner stop; rm {JOURNAL}")
    new = site.repository(gitlab_runner("17.8.0"), gitlab_runner("17.9.0"), component="main")
    flags = ["--agent", "gitlab-runner", "--version", "17.8"]

    site.upgrade(orch, new, *flags)
    again = site.upgrade(orch, new, *flags)

    assert again["outcome"] == "unchanged"
    assert site.packages() == {"gitlab-runner": "17.8.0", "gitlab-runner-helper-images": "17.8.0"}
    # The package runs the script itself, and then the profile does.
    assert site.host.read(JOURNAL).splitlines() == [
        "installed gitlab-runner 17.8.0",
        *["post-install NO_DOCKER_PRUNE=1"] * 2,
    ]
    assert site.host.read(RUNNER_CONF) == 'token = "t"\n'
    assert site.service("gitlab-runner") == (None, True)
