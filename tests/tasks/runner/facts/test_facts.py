import json
import shutil
import subprocess
import sys

import pytest

from orchestrator.facts.legacy import with_legacy_facts
from tasks.runner import facts
from tests.lab import require

# Facter probes cloud metadata addresses, so it runs in a network of its own.
NETWORK = """
ip link set lo up
ip link add eth0 type veth peer name eth1
for name in eth0 eth1; do ip link set $name addrgenmode none; ip link set $name up; done
ip address add 198.51.100.7/26 dev eth1
ip address add 192.0.2.9/24 dev eth0
ip address add 192.0.2.10/24 dev eth0
ip address add 2001:db8::9/64 dev eth0 nodad
ip route add default via 192.0.2.1
hostname web1.example.test
# It exits with 1 if any one fact fails, and still prints the rest.
facter --json --show-legacy >"$1/facter" || test -s "$1/facter"
"$0" -c 'import json, tasks.runner.facts as f; print(json.dumps(f.collect({})))' >"$1/orch"
"""
VARYING = ("memory", "swapfree", "load_averages", "uptime", "system_uptime", "mountpoints")
# Debian's uname does not know the instruction set, and Facter needs programs for the others.
DIFFERING = ("hardwareisa", "processors", "disks", "partitions", "virtual", "is_virtual", "dmi")


def test_facts_agree_with_facter(tmp_path, pytestconfig):
    require("hosts")
    if not shutil.which("facter"):
        pytest.skip("Facter is not installed")
    command = ["unshare", "-nu", "sh", "-ec", NETWORK, sys.executable, tmp_path]
    subprocess.run(command, check=True, cwd=pytestconfig.rootpath)
    theirs = json.loads((tmp_path / "facter").read_text())
    ours = with_legacy_facts(json.loads((tmp_path / "orch").read_text()))
    shared = {name for name in ours.keys() & theirs if not name.startswith(VARYING + DIFFERING)}
    assert {"os", "networking", "identity", "ipaddress_eth1", "processorcount"} <= shared
    assert {name: ours[name] for name in shared} == {name: theirs[name] for name in shared}
    assert ours["memorysize_mb"] == theirs["memorysize_mb"]


def test_systems_are_told_apart_and_names_come_from_files(orch, lab):
    expected = {
        "rocky8": ["Rocky", "RedHat", "8.10", "8", "Green Obsidian"],
        "alma9": ["AlmaLinux", "RedHat", "9.4", "9", "Seafoam Ocelot"],
        "rhel9": ["RedHat", "RedHat", "9.4", "9", "Plow"],
        "centos7": ["CentOS", "RedHat", "7.9.2009", "7", "Core"],
        "fedora40": ["Fedora", "RedHat", "40", "40", "Forty"],
        "sles15": ["SLES", "Suse", "15.5", "15", "n/a"],
        "debian12": ["Debian", "Debian", "12.5", "12", "bookworm"],
        "ubuntu2204": ["Ubuntu", "Debian", "22.04", "22.04", "jammy"],
    }
    hosts = lab.hosts(list(expected))
    for host in hosts:
        host.pose_as(host.name)
    hosts[0].write("/etc/hosts", "127.0.1.1 rocky8.one.test rocky8\n")
    hosts[1].write("/etc/resolv.conf", "search two.test three.test\n")
    orch.use(*hosts)
    items = orch("facts", "-t", "all", "--format", "json", code=0).items
    found = {name: item["value"] for name, item in items.items()}
    names = ["operatingsystem", "osfamily", "operatingsystemrelease", "operatingsystemmajrelease"]
    names.append("lsbdistcodename")
    assert {host: [found[host][name] for name in names] for host in found} == expected
    fqdns = [found[host.name]["fqdn"] for host in hosts[:3]]
    assert fqdns == ["rocky8.one.test", "alma9.two.test", "rhel9"]


def test_a_failing_probe_costs_only_its_own_facts(monkeypatch):
    monkeypatch.setattr(facts.networking.netlink, "links", lambda: 1 / 0)
    found = facts.collect({})
    assert "interfaces" not in found["networking"]
    assert found["networking"]["hostname"] and found["os"]["name"]
