"""One run moves a package to a new repository's newest version. Puppet needs two."""

import platform

import pytest

from tests.runs import apply, snapshot

CLASS = """
class gitlab_runner (String $ensure = 'latest') {
  ensure_resource('yumrepo', 'runner_gitlab-runner', {
    ensure   => present,
    descr    => 'GitLab Runner',
    baseurl  => "SERVER/el/${::operatingsystemmajorrelease}/${::architecture}",
    enabled  => 1,
    gpgcheck => 0,
    exclude  => absent,
  })

  ensure_packages(['gitlab-runner'], {
    ensure  => $ensure,
    require => Yumrepo['runner_gitlab-runner'],
  })

  exec { 'gitlab-runner-post-install':
    command     => 'gitlab-runner --version >> /var/log/hook',
    onlyif      => 'test -x /usr/bin/gitlab-runner && test -d /var/log',
    provider    => shell,
    refreshonly => true,
    subscribe   => Package['gitlab-runner'],
  }

  service { 'gitlab-runner':
    ensure  => running,
    enable  => true,
    require => Exec['gitlab-runner-post-install'],
  }
}
"""
UNIT = "[Service]\nExecStart=/usr/bin/gitlab-runner run\n[Install]\nWantedBy=multi-user.target\n"
REPO_FILE = "/etc/yum.repos.d/runner_gitlab-runner.repo"
WATCHED = ("/etc", "/var/cache", "/var/lib/dnf", "/var/lib/rpm", "/var/lib/orch", "/var/tmp")
YUMREPO, PACKAGE = "Yumrepo[runner_gitlab-runner]", "Package[gitlab-runner]"


def publish(repository, version):
    program = f'#!/bin/sh\n[ "$1" = run ] && exec sleep infinity\necho {version}\n'
    files = {"/usr/bin/gitlab-runner": program, "/etc/systemd/system/gitlab-runner.service": UNIT}
    # An upgrade leaves the service stopped.
    stop = {"preun": "systemctl stop gitlab-runner"}
    repository.add("gitlab-runner", version, files=files, scripts=stop)


@pytest.mark.slow
def test_one_run_upgrades_from_the_new_repository(orch, lab):
    old = lab.rpm_repo("runner_gitlab-runner")
    new = lab.rpm_repo("new", path=f"el/9/{platform.machine()}")
    publish(old, "9.5.0")
    for version in ("10.2.0", "10.10.0"):
        publish(new, version)
    host = lab.systemd_host(os="rocky9")
    old.enable(host)
    host.run("dnf -y install gitlab-runner && dnf makecache && systemctl start gitlab-runner")
    host.write(REPO_FILE, host.read(REPO_FILE) + "exclude=gitlab-runner-10*\n")
    orch.write("modules/gitlab_runner/manifests/init.pp", CLASS.replace("SERVER", new.server_url))

    def run(*flags):
        return apply(orch, host, "include gitlab_runner", "--modulepath", "modules", *flags)

    before = snapshot(host, *WATCHED, "/var/log/dnf*")
    preview = run("--noop")
    assert preview.statuses[YUMREPO] == "noop"
    assert preview.statuses[PACKAGE] == "deferred"
    assert snapshot(host, *WATCHED, "/var/log/dnf*") == before
    assert not host.exists("/var/log/hook")

    assert run().changes(PACKAGE) == [("ensure", "9.5.0-1", "10.10.0-1")]
    assert host.output("rpm -q --qf '%{VERSION}' gitlab-runner") == "10.10.0"
    assert "exclude" not in host.read(REPO_FILE)
    assert host.read("/var/log/hook") == "10.10.0\n"
    assert host.output("systemctl is-active gitlab-runner") == "active"
    assert host.output("systemctl is-enabled gitlab-runner") == "enabled"

    process = host.output("systemctl show -p MainPID gitlab-runner")
    assert run().statuses == {}
    assert host.read("/var/log/hook") == "10.10.0\n"
    assert host.output("systemctl show -p MainPID gitlab-runner") == process
