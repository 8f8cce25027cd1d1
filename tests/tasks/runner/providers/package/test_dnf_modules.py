"""Real dnf 4 with a modular repository."""

import pytest

from tests.lab.parts import call
from tests.runs import apply, converge

STREAM = """---
document: modulemd
version: 2
data:
  name: web
  stream: "{0}"
  version: 1
  context: c0ffee42
  arch: noarch
  summary: A lab module
  description: A lab module
  license: {{module: [MIT]}}
  profiles: {{full: {{rpms: [web]}}}}
  artifacts: {{rpms: ["web-0:{0}-1.noarch"]}}
...
"""


@pytest.mark.slow
def test_streams_and_profiles(orch, lab):
    host, repo = lab.host(os="rocky9"), lab.rpm_repo()
    repo.add("web", "1.22", "1.24")
    streams = orch.write("modules.yaml", STREAM.format("1.22") + STREAM.format("1.24"))
    call("modifyrepo_c", "--mdtype=modules", streams, repo.root / "repodata")
    repo.enable(host)

    def module(attributes):
        return f"package {{ 'module': name => web, provider => dnfmodule, {attributes} }}"

    converge(orch, host, module("ensure => '1.22', enable_only => true") + "-> package { 'web': }")
    assert host.output("rpm -q web") == "web-1.22-1.noarch"
    host.run("dnf -y remove web")
    converge(orch, host, module("ensure => '1.24', flavor => full"))
    assert host.output("rpm -q web") == "web-1.24-1.noarch"

    preview = apply(orch, host, module("ensure => absent"), "--noop")
    assert preview.changes("Package[module]")[1] == ("other_packages", ["web"], "absent")
    converge(orch, host, module("ensure => absent"))
    assert not host.succeeds("rpm -q web")

    converge(orch, host, module("ensure => '1.22'"))  # which has no default profile
    assert "stream=1.22" in host.read("/etc/dnf/modules.d/web.module")
    converge(orch, host, module("ensure => disabled"))
    apply(orch, host, "package { 'web': }", code=1)
