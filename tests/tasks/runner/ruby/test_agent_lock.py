"""orch and a real Puppet agent on one host."""

import json
import subprocess

import pytest

from tests.lab import wait_until
from tests.runs import Runs

# With no server, the agent applies its cached catalog.
AGENT = "puppet agent --onetime --no-daemonize --verbose --use_cached_catalog"
SETTINGS = """\
[main]
vardir = /srv/var
statedir = /srv/not-the-agents
ssldir = /srv/ssl
certname = web1
certificate_revocation = false
report = false
server = localhost
[agent]
statedir = $vardir/own state {mode = 755}
"""
LOCK = "/srv/var/own state/agent_catalog_run.lock"
NEW_CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=web1 -keyout -"
WORK = "touch /srv/began; until test -e /srv/gate; do sleep 0.1; done; touch /srv/ended"
RUBY_TYPE = """
Puppet::Type.newtype(:in_ruby) do
  newparam(:name)
  newproperty(:script) do
    def retrieve = :absent
    def sync = system("exec >/srv/said 2>&1; #{should}")
  end
end
"""
TOP = "/opt/puppetlabs/puppet"
COMMAND = f"""#!{TOP}/bin/ruby
require 'puppet/util/command_line'
Puppet::Util::CommandLine.new.execute
"""


@pytest.fixture
def unpacked_puppet_host(systemd_host, portable_runtime):
    """The portable runtime holds all of a real agent but its command, and is quick to install."""
    systemd_host.write("/srv/agent.tar.gz", portable_runtime.data)
    systemd_host.run(
        f"mkdir -p {TOP} /var/cache/puppet /var/log/puppet; tar xf /srv/agent.tar.gz -C {TOP}"
    )
    systemd_host.write(f"{TOP}/bin/puppet", COMMAND, 0o755)
    systemd_host.run(f"ln -s {TOP}/bin/puppet /usr/local/bin")
    return systemd_host


@pytest.fixture(
    params=["unpacked_puppet_host", pytest.param("trixie_host", marks=pytest.mark.slow)]
)
def agent_host(request):
    host = request.getfixturevalue(request.param)
    host.write("/etc/puppet/puppet.conf", SETTINGS)
    key_and_certificate = subprocess.check_output(NEW_CERTIFICATE.split())
    for name in "certs/ca", "certs/web1", "private_keys/web1":
        host.write(f"/srv/ssl/{name}.pem", key_and_certificate)
    work = {"type": "Exec", "title": "work", "parameters": {"command": f"/bin/sh -c '{WORK}'"}}
    catalog = {"name": "web1", "environment": "production", "resources": [work], "version": 1}
    host.write("/srv/var/client_data/catalog/web1.json", json.dumps(catalog))
    return host


@pytest.mark.slow
def test_orch_and_the_agent_wait_for_each_other(orch, agent_host):
    host, runs = agent_host, Runs(orch, agent_host)
    after = "exec { '/usr/bin/test -e /srv/ended': }"
    host.run(f"{AGENT} >/srv/agent.log 2>&1 &")
    wait_until(lambda: host.exists("/srv/began"), "the agent's run")

    for flags in [], ["--noop"]:
        refused = runs(after, "--lock-timeout", "0.1", *flags, code=1)
        assert refused.value["_error"]["kind"] == "orch/locked"
        assert LOCK in refused.error
    waiting = orch.start("run", "-t", "web1")
    assert "waiting for Puppet's agent" in waiting.stderr.readline()
    host.write("/srv/gate", "")
    orch.finish(waiting, code=0)

    # A process that is not Puppet has the id in a stale lock.
    host.write(LOCK, "1")
    host.remove("/srv/began")
    orch.write("modules/own/lib/puppet/type/in_ruby.rb", RUBY_TYPE)
    report = runs(f"in_ruby {{ 'agent': script => '{AGENT}' }}")
    assert report.value["ruby"]["runtime"].endswith(", installed")
    assert "already in progress" in host.read("/srv/said")
    assert not host.exists("/srv/began")
    assert not host.exists(LOCK)

    kill = f'test -e "{LOCK}" && pkill -KILL -f "importlib.util, jso[n]"'
    runs(f"in_ruby {{ 'kill': script => '{kill}' }}", code=1)
    wait_until(lambda: not host.exists(LOCK), "the lock of the killed runner to go")

    runs(f"in_ruby {{ 'a': script => 'true' }} -> exec {{ '{AGENT}': provider => shell }}")
    assert host.exists("/srv/began")
