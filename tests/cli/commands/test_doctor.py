"""`orch doctor` on sound hosts, and on hosts that are broken in many ways."""

import pytest
import yaml

PASSWORD = "c0rrect-horse"
LEFT = "find /tmp /var/tmp /var/lib /root /home /dev/shm -maxdepth 2 -name '*orch*'"
CONSTRAINED = "echo 'Method invocation is supported only on core types in this language mode.' >&2"
# A session recorder that takes every carriage return out.
FILTER = '#!/bin/sh\nsh -c "$SSH_ORIGINAL_COMMAND" | stdbuf -o0 tr -d "\\r"\n'
# By target: the first check that fails, a part of its cause, and a part of the advice.
CAUSES = {
    "down": ("login", "refused", "that sshd runs"),
    "unknown-key": ("login", "key", "--accept-new-host-keys"),
    "stranger": ("login", "stranger", "Check 'user'"),
    "nologin": ("shell", "not available", "login shell"),
    "asked": ("run-as", "needs a password", "sudo-password"),
    "limited": ("run-as", "only certain commands", "sudoers"),
    "console": ("run-as", "tty", "requiretty"),
    "filtered": ("stdin", "others returned", "ForceCommand"),
    "no-tmp": ("tmpdir", "/absent", "'tmpdir'"),
    "full-tmp": ("upload", "/small", "has room"),
    "no-python": ("interpreter", "no Python 3.6", "Install Python"),
    "bad-fact": ("runner", "broken.sh", "external fact"),
    "read-only": ("state-folder", "read-only", "ORCH_STATE_DIR"),
    "win-password": ("login", "user or password is wrong", "LocalAccountTokenFilterPolicy"),
    "win-quota": ("login", "MaxShellsPerUser", "Raise that quota"),
    "win-policy": ("shell", "language mode", "AppLocker"),
}


def statuses(value):
    return {check["name"]: check["status"] for check in value["checks"]}


def break_hosts(lab):
    """An inventory with the targets of CAUSES and two that are sound, and its Linux hosts."""
    host, bare = lab.hosts(2, sshd_config="Match User filtered\n ForceCommand /usr/bin/filter\n")
    bare.hide("python3")
    host.write("/usr/bin/filter", FILTER, 0o755)
    host.add_user("nologin", shell="/usr/sbin/nologin")
    host.add_user("asked", sudo="password")
    host.add_user("console", sudo="nopasswd")
    for name in ("limited", "filtered", "facts"):
        host.add_user(name)
    rules = "Defaults:console requiretty\nlimited ALL=(ALL) NOPASSWD: /usr/bin/id\n"
    host.write("/etc/sudoers.d/rules", rules, 0o440)
    host.write(
        "/home/facts/.facter/facts.d/broken.sh", f"#!/bin/sh\necho {PASSWORD} >&2; exit 1", 0o755
    )
    host.run("mkdir /small && mount -t tmpfs -o size=64k small /small")
    host.run("useradd -o -u 0 -m -p '*' frozen && mkdir /frozen && mount -t tmpfs -o ro a /frozen")
    host.authorize(lab.key, "frozen")
    host.write("/home/frozen/.bashrc", "export ORCH_STATE_DIR=/frozen/orch\n")
    host.run("usermod -s /bin/bash frozen")
    settings = {
        "sound": {"cleanup": False},
        "sound-tty": {"user": "console", "run-as": "root", "tty": True},
        "down": {"host": lab.new_address()},
        "unknown-key": {"host-key-check": True},
        "stranger": {"user": "stranger"},
        "nologin": {"user": "nologin"},
        **{name: {"user": name, "run-as": "root"} for name in ("asked", "limited", "console")},
        "filtered": {"user": "filtered"},
        "no-tmp": {"tmpdir": "/absent"},
        "full-tmp": {"tmpdir": "/small"},
        "no-python": {"host": bare.address},
        "bad-fact": {"user": "facts", "sudo-password": PASSWORD},
        "read-only": {"user": "frozen"},
    }
    windows = lab.windows_hosts(
        ["win-password", "win-quota", "win-policy"], stand_in=f"{CONSTRAINED}; exit 1"
    )
    windows[0].options["password"] = PASSWORD
    windows[1].server.settings.max_shells = 0
    common = {"host": host.address, "port": host.port, "host-key-check": False}
    inventory = lab.inventory(windows, common)
    inventory["targets"] += [
        {"name": name, "config": {"ssh": ssh}} for name, ssh in settings.items()
    ]
    return inventory, [host, bare]


@pytest.mark.timeout(500)
def test_it_names_the_cause_on_each_broken_host_and_leaves_nothing(orch, lab):
    inventory, hosts = break_hosts(lab)
    orch.write("inventory.yaml", yaml.safe_dump(inventory))
    before = [host.output(LEFT) for host in hosts]

    done = orch("doctor", "-t", "all", "--skip-ruby", "--format", "json", code=1, timeout=400)

    for name in ("sound", "sound-tty"):
        assert set(statuses(done.items[name]["value"]).values()) == {"ok"}, done.items[name]
    for name, (check, cause, advice) in CAUSES.items():
        checks = done.items[name]["value"]["checks"]
        first = next(each for each in checks if each["status"] == "failed")
        assert first["name"] == check and cause in first["detail"], (name, first)
        assert advice in first["advice"], (name, first)
    assert statuses(done.items["no-python"]["value"])["script"] == "ok"
    assert done.items["win-password"]["value"]["options"]["password"] == "set"
    assert PASSWORD not in done.stdout + done.stderr
    assert [host.output(LEFT) for host in hosts] == before
    assert hosts[0].output("ls -A /small") == ""


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_host_without_puppet_runs_ruby_and_keeps_none(orch, systemd_host, portable_runtime):
    systemd_host.add_user("deploy", sudo="nopasswd")
    orch.use(systemd_host, ssh={"user": "deploy", "run-as": "root"})
    before = systemd_host.output(LEFT)
    shown = " ".join(orch("doctor", "-t", "web1", code=0, timeout=500).stdout.split())
    assert "ok run-as commands run as root" in shown and "ok ruby Ruby 3." in shown
    assert systemd_host.output(LEFT) == before


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_a_windows_host_passes_and_keeps_nothing(orch, windows_host):
    orch.use(windows_host)
    done = orch("doctor", "-t", "win1", "--format", "json", code=0, timeout=1100)
    found = statuses(done.items["win1"]["value"])
    assert found.pop("ruby") != "failed" and set(found.values()) == {"ok"}, done
    assert windows_host.password not in done.stdout
    left = "[IO.Directory]::GetDirectories([IO.Path]::GetTempPath(), 'orch-*')"
    assert windows_host.output(left) == ""
