"""Several kinds of host in one call, with their sources in the inventory."""

import pytest
import yaml

from tests.lab import require
from tests.lab.agents import (
    VERSION_FILE,
    Agents,
    install_agent,
    openvox_agent,
    plain_package,
    puppet_agent,
)


def rows(outcome):
    return [" ".join(line.split()) for line in outcome.stdout.splitlines()]


@pytest.mark.slow
def test_a_mixed_fleet_moves_to_openvox_behind_a_canary(orch, lab):
    require("dnf", "apt")
    agents = Agents(lab)
    hosts = {"dnf": lab.host("el", os="rocky9"), "apt": lab.host("deb", os="debian12")}
    groups = []
    for manager, host in hosts.items():
        old = agents.repository(manager, puppet_agent("7.34.0"), name="puppet7")
        install_agent(host, manager, old, "puppet-agent")
        mirror = agents.repository(manager, openvox_agent("8.19.0"), name="mirror")
        variables = {"upgrade_repo_url": mirror.url, "upgrade_gpg_key": "key.asc"}
        groups.append({"name": manager, "targets": [host.name], "vars": variables})
    orch.use(*hosts.values())
    inventory = yaml.safe_load((orch.project / "inventory.yaml").read_text())
    orch.write("inventory.yaml", yaml.safe_dump(inventory | {"groups": groups}))
    orch.write("key.asc", lab.signing_key.public)
    command = ("upgrade-agent", "-t", "el,deb", "--agent", "openvox")

    stopped = rows(orch(*command, "--version", "8.1", code=1))
    assert "el puppet-agent 7.34.0 puppet-agent 7.34.0 failed" in stopped
    assert "deb - - not started" in stopped

    preview = orch(*command, "--noop", code=0)
    assert "Would retire /etc/yum.repos.d/puppet7.repo" in preview.stdout
    assert "Would add /etc/apt/sources.list.d/openvox8.list" in preview.stdout
    done = orch(*command, code=0)
    for host in hosts.values():
        change = f"{host.name} puppet-agent 7.34.0 openvox-agent 8.19.0"
        assert f"{change} would upgrade" in rows(preview)
        assert f"{change} upgraded" in rows(done)
        assert host.read(VERSION_FILE) == "8.19.0\n"
    recorded = rows(orch("history", "show", code=0))
    assert "el succeeded puppet-agent 7.34.0 -> openvox-agent 8.19.0" in recorded
    orch("report", "--html", "fleet.html", code=0)
    page = (orch.project / "fleet.html").read_text()
    assert ("openvox-agent 8.19.0" in page, "7.34.0" in page) == (True, False)


@pytest.mark.slow
def test_a_users_profile_upgrades_any_package(orch, lab):
    require("dnf")
    agents = Agents(lab)
    host = lab.host(os="rocky9")
    install_agent(host, "dnf", agents.repository("dnf", plain_package("probe", "2.0")), "probe")
    offered = (plain_package("probe", version) for version in ("2.1.0", "2.10.0", "3.0"))
    new = agents.repository("dnf", *offered, name="new")
    orch.use(host)
    orch.write(
        "probe.yaml",
        "name: probe\nversion: 2.10\nlinux:\n  package: probe\n  post_install: echo x >>/hooked\n"
        f"  rpm: {{url: '{new.url}', keys: ['{new.key_url}']}}\n",
    )
    for outcome in ("upgraded", "unchanged"):
        done = orch("upgrade-agent", "-t", "web1", "--agent", "probe.yaml", "--format", "json")
        item = done.items["web1"]
        assert (item["action"], item["object"]) == ("upgrade-agent", "probe")
        assert item["value"]["outcome"] == outcome, done
        assert item["value"]["after"]["version"] == "2.10.0"
    assert host.read("/hooked") == "x\n"
