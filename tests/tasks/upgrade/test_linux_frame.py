"""What the Linux upgrade does whatever the package manager, shown on dnf."""

import signal

import pytest

from tests.lab import agents
from tests.tasks.upgrade.linux_scene import CONFIGURATION, STATE

PROFILE = """
format: 1
name: own
linux:
  package: puppet-agent
  preserve: [/etc/puppetlabs/puppet/puppet.conf]
  environment: {NOTE: "it's $(touch /run/injected) `x`"}
  post_install: echo "$NOTE" >>/run/hook
"""


def test_at_the_target_nothing_restarts_and_no_hook_runs(scene):
    host = scene.host
    host.run("/etc/init.d/puppet start")
    scene.orch.write("own.yaml", PROFILE)
    assert scene.upgrade("--agent", "own.yaml")["outcome"] == "upgraded"
    before = scene.snapshot("/etc/yum.repos.d", "/run/puppet.pid", agents.JOURNAL)

    assert scene.upgrade("--agent", "own.yaml")["outcome"] == "unchanged"

    assert scene.snapshot("/etc/yum.repos.d", "/run/puppet.pid", agents.JOURNAL) == before
    assert host.read("/run/hook") == "it's $(touch /run/injected) `x`\n"
    assert not host.exists("/run/injected")

    other_vendor = scene.upgrade("--agent", "openvox", "--version", "8.10.0")

    assert other_vendor["outcome"] == "upgraded"
    assert other_vendor["after"]["name"] == "openvox-agent"


@pytest.mark.slow
def test_a_run_in_progress_is_waited_for(scene):
    host = scene.host
    host.run(f"RUN_SECONDS=600 setsid {agents.PUPPET} agent -t >/dev/null 2>&1 </dev/null &")
    scene.wait_for(agents.RUN_LOCK)
    before = scene.snapshot("/etc/yum.repos.d")

    value = scene.upgrade("--run-timeout", "1", code=1)

    assert value["_error"]["kind"] == "orch/upgrade-busy"
    assert scene.version == "7.34.0"
    assert scene.snapshot("/etc/yum.repos.d") == before
    assert not host.exists(agents.DISABLED_LOCK)

    waiting = scene.start()
    scene.wait_for(agents.DISABLED_LOCK)
    assert scene.version == "7.34.0"
    host.run(f"kill -9 {host.read(agents.RUN_LOCK)}")

    assert scene.orch.finish(waiting).code == 0
    assert scene.version == "8.10.0"
    assert not host.exists(agents.DISABLED_LOCK)


@pytest.mark.slow
def test_a_dead_lock_is_taken_over_and_a_live_one_refuses(scene):
    scene.host.run(f"mkdir -p {STATE} && ln -s 1:1:an-earlier-boot {STATE}/lock")
    scene.hold_the_install()
    first = scene.start()
    scene.wait_for("/run/held")

    second = scene.upgrade(code=1)
    scene.host.write("/run/go", "")

    assert second["_error"]["kind"] == "orch/upgrade-locked"
    assert scene.orch.finish(first).code == 0
    assert scene.version == "8.10.0"


def test_the_install_outlives_its_caller_and_a_second_call_has_the_result(scene):
    host = scene.host
    scene.hold_the_install()
    host.write(agents.AFTER_UNPACKING, f"echo environment=injected >>{agents.PUPPET_CONF}")
    first = scene.start()
    scene.wait_for("/run/held")
    first.send_signal(signal.SIGKILL)
    first.communicate()
    host.write("/run/go", "")
    scene.wait_for(f"{STATE}/last/finished")
    assert host.read(agents.PUPPET_CONF) == CONFIGURATION
    assert not host.exists(agents.DISABLED_LOCK)

    value = scene.upgrade()

    assert (value["outcome"], value["resumed"]) == ("upgraded", True)
    assert (value["before"]["version"], value["after"]["version"]) == ("7.34.0", "8.10.0")
    assert value["drift_undone"] == [agents.PUPPET_CONF]
    assert scene.upgrade()["outcome"] == "unchanged"


@pytest.mark.slow
def test_an_install_that_takes_too_long_goes_on(scene):
    scene.hold_the_install()

    value = scene.upgrade("--install-timeout", "1", code=1)
    assert value["_error"]["kind"] == "orch/upgrade-timeout"
    second = scene.start()
    scene.host.write("/run/go", "")

    assert scene.orch.finish(second).items[scene.host.name]["value"]["resumed"]
    assert scene.host.read(agents.JOURNAL).count("installed puppet-agent 8.10.0") == 1


@pytest.mark.slow
def test_puppet_code_that_undoes_the_upgrade_is_found_out(scene):
    host = scene.host
    host.write("/etc/yum.repos.d/pc_repo.repo", f"[pc_repo]\nbaseurl={scene.old.url}\n")
    undo = "dnf -y --enablerepo=puppet7 install puppet-agent-7.34.0"
    run = (
        f"#!/bin/sh\ncase $1 in agent) rm {agents.AFTER_UNPACKING}; {undo};; *) echo 8.10.0;; esac"
    )
    host.write("/run/puppet-with-code", run, 0o755)
    host.write(agents.AFTER_UNPACKING, f"cp /run/puppet-with-code {agents.PUPPET}")

    value = scene.upgrade("--verify-run", code=1)

    assert value["_error"]["kind"] == "orch/upgrade-undone"
    assert value["after"]["version"] == "7.34.0"
    assert any("pc_repo" in warning for warning in value["warnings"])


def test_noop_shows_the_plan_and_changes_nothing(scene):
    folders = ("/etc/yum.repos.d", "/etc/pki", "/var/cache/dnf", "/var/lib/dnf", "/opt/puppetlabs")
    scene.host.run("touch /run/before")
    before = scene.snapshot(*folders), scene.host.output("rpm -qa")

    value = scene.upgrade("--noop")

    assert value["outcome"] == "would-upgrade"
    assert (value["before"]["version"], value["wanted"]["version"]) == ("7.34.0", "8.10.0")
    assert [(one["change"], one["url"]) for one in value["repositories"]] == [
        ("retire", scene.old.url),
        ("add", scene.new.url),
    ]
    assert (scene.snapshot(*folders), scene.host.output("rpm -qa")) == before
    assert scene.host.output("find /var/log /tmp -type f -newer /run/before -name '*dnf*'") == ""
    assert not scene.host.exists(STATE)


@pytest.mark.slow
def test_a_password_is_only_in_the_repository_file(scene):
    host = scene.host
    password = "p'a\"ss $(x) \\w*rd"
    host.write(agents.BEFORE_UNPACKING, "cat /proc/*/cmdline /proc/*/environ >/run/seen || true")
    scene.new.auth = ("me", password)
    try:
        value = scene.upgrade(env={"ORCH_REPO_USERNAME": "me", "ORCH_REPO_PASSWORD": password})
    finally:
        scene.new.auth = None

    assert value["outcome"] == "upgraded"
    places = f"/run/seen {STATE} /var/log/dnf*.log /etc/yum.repos.d"
    assert host.output(f"grep -rlF 'w*rd' {places}") == "/etc/yum.repos.d/puppet8.repo"
    assert host.output("stat -c %a /etc/yum.repos.d/puppet8.repo") == "600"


@pytest.mark.slow
def test_a_host_needs_no_python(scene):
    # dnf itself is written in Python, which it keeps to itself on Enterprise Linux too.
    scene.host.run(
        'cp "$(readlink -f /usr/bin/python3)" /usr/bin/dnfs-own'
        ' && sed -i --follow-symlinks "1s|.*|#!/usr/bin/dnfs-own|" /usr/bin/dnf'
        " && rm -f /usr/bin/python* /usr/local/bin/python*"
    )

    assert scene.upgrade()["after"]["version"] == "8.10.0"


def test_a_key_with_another_fingerprint_is_refused(scene):
    key = f"{{source: '{scene.new.key_url}', fingerprint: {'A' * 40}}}"
    scene.orch.write("own.yaml", f"{PROFILE}  rpm: {{url: '{scene.new.url}', keys: [{key}]}}\n")

    result = scene.orch("upgrade-agent", "-t", scene.host.name, "--agent", "own.yaml", code=1)

    assert scene.new.key.fingerprint in result.stdout + result.stderr
    assert scene.version == "7.34.0"
