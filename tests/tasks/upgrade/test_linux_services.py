"""Services under real systemd."""

import pytest

from tests.lab import agents
from tests.tasks.upgrade.linux_scene import Scene


@pytest.fixture
def booted(orch, shared_lab, repositories, request):
    host = shared_lab.systemd_host(f"web{abs(hash(request.node.name))}", os="rocky9")
    yield Scene(orch, host, repositories)
    host.stop()


def state(host, service):
    return host.output(
        f"systemctl is-active {service}; systemctl is-enabled {service}; true"
    ).split()


@pytest.mark.slow
def test_a_service_comes_out_as_it_went_in(booted):
    host = booted.host
    host.run("systemctl daemon-reload && systemctl enable --now puppet")
    host.write(agents.BEFORE_UNPACKING, "systemctl disable --now puppet; exit 1")

    assert booted.upgrade(code=1)["after"]["version"] == "7.34.0"
    assert state(host, "puppet") == ["active", "enabled"]

    host.remove(agents.BEFORE_UNPACKING)
    host.run(f"systemctl disable --now puppet && {agents.PUPPET} agent --disable mine")
    host.write(agents.AFTER_UNPACKING, "systemctl enable --now puppet")

    assert booted.upgrade()["outcome"] == "upgraded"
    assert state(host, "puppet") == ["inactive", "disabled"]
    assert "mine" in host.read(agents.DISABLED_LOCK)


@pytest.mark.slow
def test_a_service_that_does_not_stay_up_is_a_failure(booted):
    booted.host.run("systemctl daemon-reload && systemctl enable --now puppet")
    unit = "/usr/lib/systemd/system/puppet.service"
    booted.host.write(agents.AFTER_UNPACKING, f"sed -i s/infinity/0.2/ {unit}")

    value = booted.upgrade(code=1)

    assert value["_error"]["kind"] == "orch/upgrade-service"
    assert value["after"]["version"] == "8.10.0"


@pytest.mark.slow
def test_a_job_is_drained_and_the_service_keeps_its_account(booted):
    host = booted.host
    job = "trap 'sleep 1; cat {} >/tmp/job-saw; exit' QUIT; while :; do sleep 0.1; done"
    host.write("/usr/local/bin/worker", f"#!/bin/sh\n{job.format(agents.VERSION_FILE)}", 0o755)
    unit = "/etc/systemd/system/worker.service"
    host.write(unit, "[Service]\nExecStart=/usr/local/bin/worker\nUser=nobody\nRestart=always\n")
    host.run("systemctl daemon-reload && systemctl start worker")
    host.write(agents.AFTER_UNPACKING, f"sed -i /User=/d {unit}")
    linux = "{package: puppet-agent, services: [worker], drain_signal: QUIT}"
    booted.orch.write("own.yaml", f"format: 1\nname: own\nlinux: {linux}\n")

    assert booted.upgrade("--agent", "own.yaml")["outcome"] == "upgraded"

    assert host.read("/tmp/job-saw") == "7.34.0\n"
    assert host.output("stat -c %U /proc/$(systemctl show --value -p MainPID worker)") == "nobody"
