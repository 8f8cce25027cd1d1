"""One run on a fresh fleet brings up haproxy with its exported members, and shares host keys.

ORCH_TEST_MODULES may name a folder with other releases of the modules, such as the newest.
"""

import functools
import os
import shutil
from pathlib import Path

import pytest

from tests.lab.host import wait_until
from tests.lab.relay import Relay, socket_inside

SITE = r"""
include ssh::hostkeys

node /^web/ {
  file { '/srv/index.html': content => "${trusted['certname']}\n" }
  file { '/etc/systemd/system/app.service':
    content => "[Service]\nExecStart=/usr/bin/python3 -m http.server -d /srv 8080\n",
  }
  ~> service { 'app': ensure => running }
  @@haproxy::balancermember { $trusted['certname']:
    listening_service => 'app',
    server_names      => $trusted['certname'],
    ipaddresses       => $addresses[$trusted['certname']],
    ports             => '8080',
  }
}

node 'lb' {
  # By default it logs to the host's own address, and a booted lab host has none.
  class { 'haproxy': merge_options => true, global_options => { 'log' => '/dev/log local0' } }
  haproxy::listen { 'app': ipaddress => '127.0.0.1', ports => '80', mode => 'http' }
  %s
}
"""
FETCH = """python3 -c '
from urllib.request import urlopen
for _ in range(4): print(urlopen("http://127.0.0.1/").read().decode(), end="")'"""


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_one_run_brings_up_a_load_balancer(lab, orch, puppet_modules, portable_runtime, request):
    modules = Path(os.environ.get("ORCH_TEST_MODULES", puppet_modules))
    for name in ("stdlib", "concat", "haproxy", "ssh"):
        shutil.copytree(modules / name, orch.project / "modules" / name)
    shutil.copytree(puppet_modules / "sshkeys_core", orch.project / "modules/sshkeys_core")
    lb, *members = (lab.systemd_host(name) for name in ("lb", "web1", "web2"))
    lb.write("/etc/dpkg/dpkg.cfg.d/lab", "force-unsafe-io\n")
    lab.debian_archive().enable(lb)
    for web in members:
        web.run("ssh-keygen -A")
        inside_web = functools.partial(socket_inside, web.pid)
        request.addfinalizer(Relay((web.address, 8080), socket_inside(lb.pid), inside_web).stop)
    addresses = {web.name: web.address for web in members}
    has_switch = "collect_enabled" in (modules / "ssh/manifests/knownhosts.pp").read_text()
    known_hosts = f"class {{ 'ssh::knownhosts': {'collect_enabled => true' * has_switch} }}"
    site = f"$addresses = {addresses}".replace(":", " =>") + SITE % known_hosts
    orch.write("site.pp", site)
    if modules == puppet_modules:  # Debian's ssh module reads facts that a host may lack.
        orch.write("bolt-project.yaml", "name: site\norch: {puppet-version: 7}")
    orch.use(lb, *members)

    orch("run", "-t", "all", code=0, timeout=600)

    for web in members:
        wait_until(lambda web=web: web.succeeds("grep -q :1F90 /proc/net/tcp*"), "the app")
        key = web.read("/etc/ssh/ssh_host_ed25519_key.pub").split()[1]
        assert key in lb.output(f"ssh-keygen -F {web.name} -f /etc/ssh/ssh_known_hosts")
    assert sorted(lb.output(FETCH).split()) == ["web1", "web1", "web2", "web2"]
    # Alone, it takes the same members and keys from the store.
    orch("run", "-t", "lb", "--detailed-exitcodes", code=0, timeout=300)
    orch.use(lb, members[0])
    orch("run", "-t", "lb", "--detailed-exitcodes", code=2, timeout=300)
    assert lb.output(FETCH).split() == ["web1"] * 4
