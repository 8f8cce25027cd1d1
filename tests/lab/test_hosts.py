import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab import Lab, require, wait_until


def ssh(host, command, user="root"):
    argv = ["ssh", *host.lab.ssh_options, f"{user}@{host.address}", command]
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def has_cgroup(name):
    # Unlike rglob, os.walk passes over the groups that other labs remove meanwhile.
    return any(name in folders for _, folders, _ in os.walk("/sys/fs/cgroup"))


def test_hosts_have_their_own_names_and_files(hosts, tmp_path):
    first, second = hosts(2)
    assert ssh(first, f"mkdir -p {tmp_path} && hostname | tee {tmp_path}/mark").stdout == "web1\n"
    assert first.read(tmp_path / "mark") == "web1\n"
    assert not second.exists(tmp_path / "mark")
    assert not (tmp_path / "mark").exists()


def test_an_absolute_link_stays_inside_the_host(shared_host, tmp_path):
    shared_host.run(f"mkdir -p {tmp_path} && ln -s {tmp_path} /srv/link")
    shared_host.write("/srv/link/mark", "inside")
    assert shared_host.output(f"cat {tmp_path}/mark") == "inside"
    assert not (tmp_path / "mark").exists()


def test_what_is_shared_with_this_machine_is_read_only(shared_host):
    mounts = [line.split() for line in shared_host.output("cat /proc/mounts").splitlines()]
    read_only = {fields[1] for fields in mounts if fields[3].startswith("ro,")}
    assert read_only == {"/proc/sys", "/sys", "/opt/lab"}
    assert shared_host.output("find /dev -type b") == ""


def test_a_host_has_none_of_this_machines_temporary_files(shared_host):
    assert shared_host.output("stat -c %a /var/tmp; ls -A /var/tmp") == "1777"


def test_a_host_knows_no_package_source(shared_host):
    assert shared_host.output("apt-get update --print-uris") == ""
    assert shared_host.output("find /etc/yum.repos.d /etc/zypp -name '*.repo'") == ""


def test_a_user_with_sudo(shared_host):
    shared_host.add_user("deploy", sudo="nopasswd")
    assert ssh(shared_host, "id -un; sudo id -un", "deploy").stdout == "deploy\nroot\n"


def test_a_new_host_key_is_not_trusted(host):
    host.restart_sshd(new_host_key=True)
    assert "HOST IDENTIFICATION HAS CHANGED" in ssh(host, "true").stderr


@pytest.mark.parametrize("version", ["3.6", "newest"])
def test_another_python_leaves_dnf_working(host, version):
    require("rpm")
    host.install_python(version, "/usr/libexec/platform-python")
    host.add_user("deploy")
    minor = ssh(host, "/usr/libexec/platform-python -V", "deploy").stdout.split(".")[1]
    assert minor == "6" if version == "3.6" else int(minor) >= 13
    assert not host.succeeds("command -v python3")
    assert "lab-base" in host.output("dnf list --installed")


def test_labs_do_not_share_addresses(lab):
    with Lab() as other:
        assert other.new_address() != lab.new_address()


@pytest.mark.slow
def test_two_systemd_hosts_keep_their_services_apart(lab):
    first, second = lab.systemd_host("one"), lab.systemd_host("two")
    for host in (first, second):
        assert ssh(host, "systemd-run --unit=nap sleep 600 && hostname").stdout == f"{host.name}\n"
    first.run("systemctl stop nap")
    assert first.output("systemctl is-active nap", check=False) == "inactive"
    assert second.output("systemctl is-active nap") == "active"


@pytest.mark.parametrize(("kind", "part"), [("host", "hosts"), ("systemd_host", "systemd")])
def test_a_killed_lab_leaves_nothing(kind, part):
    require("hosts", part)
    program = (
        "import json; from tests.lab import Lab\n"
        f"lab = Lab(); host = lab.{kind}()\n"
        "print(json.dumps([host.pid, host.address, host.port, str(lab.folder)]), flush=True)\n"
        "input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", program], cwd=root, **pipes) as owner:
        pid, address, port, folder = json.loads(owner.stdout.readline())
        owner.kill()
    wait_until(lambda: not Path(f"/proc/{pid}").exists(), "the host to end")
    wait_until(lambda: not Path(folder).exists(), "the lab's folder to go")
    cgroup = f"orch-lab-{address}-{port}".replace(".", "-")
    wait_until(lambda: not has_cgroup(cgroup), "its cgroup to go")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address, port))


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_part_skips_except_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
        require("no-such-program")
    assert raised.type is outcome.Exception
    assert "no-such-program is not installed" in str(raised.value)
