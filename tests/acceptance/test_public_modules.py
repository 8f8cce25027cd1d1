"""Public modules, as Debian packages them, converge a host that runs systemd.

OpenSSH is real. The ntp and haproxy packages are stand-ins with the real ones' paths and units.
"""

import pytest

from tests.lab import require
from tests.runs import Runs

# Notes each start with the configuration that it found; `-c` only checks a file, as haproxy's does.
DAEMON = """#!/bin/sh
[ "$3" = -c ] && exec grep -q ^global "$2"
cp "$2" "/run/$(basename "$0").loaded"
systemd-notify --ready
exec sleep infinity
"""
UNIT = """[Service]
Type=notify
NotifyAccess=all
ExecStart={program} -f {config}
[Install]
WantedBy=multi-user.target
"""
SITE = """
class { 'ntp': servers => ['TIME_SERVER'] }
class { 'ssh':
  storeconfigs_enabled => false,
  server_options       => { 'Include' => 'LAB_CONFIG', 'MaxAuthTries' => 4 },
  client_options       => { 'Host *.example.com' => { 'User' => 'deploy' } },
}
include haproxy
haproxy::listen { 'db': ipaddress => '127.0.0.1', ports => '5432', collect_exported => false }
haproxy::balancermember { 'db':
  listening_service => 'db',
  server_names      => ['db1', 'db2'],
  ipaddresses       => ['127.0.0.2', '127.0.0.3'],
  ports             => '5432',
}
""".replace("LAB_CONFIG", "/etc/ssh/lab.conf")


def add_daemon(repo, name, program, config):
    unit = UNIT.format(program=program, config=config)
    repo.add(
        name,
        "1.0",
        files={program: DAEMON, f"/lib/systemd/system/{name}.service": unit},
        config={config: "# As packaged\n"},
        scripts={"postinst": f"useradd --system -U {name}; systemctl enable --now {name}"},
    )


@pytest.mark.slow
def test_ntp_ssh_and_haproxy_converge(lab, systemd_host, orch, puppet_modules):
    require("ruby")
    host, repo = systemd_host, lab.apt_repo()
    add_daemon(repo, "ntp", "/usr/sbin/ntpd", "/etc/ntp.conf")
    add_daemon(repo, "haproxy", "/usr/sbin/haproxy", "/etc/haproxy/haproxy.cfg")
    repo.enable(host)
    # The module replaces sshd_config, which holds the address where the lab reaches this host.
    host.run("grep -E '^(ListenAddress|HostKey) ' /etc/ssh/sshd_config > /etc/ssh/lab.conf")
    (orch.project / "modules").symlink_to(puppet_modules)
    # Debian's haproxy module reads `$::ipaddress`, which a host without a route lacks.
    orch.write("bolt-project.yaml", "orch: {puppet-version: 7}")
    runs = Runs(orch, host)
    site = SITE.replace("TIME_SERVER", "one.example.com")

    runs.converge(site, "cat /etc/ntp.conf /etc/haproxy/haproxy.cfg /etc/ssh/sshd_config")

    assert "server one.example.com" in host.read("/run/ntpd.loaded")
    assert "server db2 127.0.0.3:5432" in host.read("/run/haproxy.loaded")
    assert "maxauthtries 4" in host.output("sshd -T")
    assert "user deploy" in host.output("ssh -G www.example.com")
    assert runs(site).statuses == {}

    report = runs(SITE.replace("TIME_SERVER", "two.example.com"))
    assert "server two.example.com" in host.read("/run/ntpd.loaded")
    assert not {"Service[haproxy]", "Service[ssh]"} & set(report.statuses)
