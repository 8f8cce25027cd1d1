"""Debian's packaged modules, whose types are Ruby, bring up real servers on a host without Ruby."""

import shutil

import pytest

from tests.runs import Report

MODULES = ("stdlib", "concat", "postgresql", "mysql", "firewall", "apt", "systemd", "inifile")
# These releases never settle with a plain PostgreSQL password, or with their default `utf8`.
SITE = """
class { 'postgresql::globals': version => '15' } -> class { 'postgresql::server': }
postgresql::server::db { 'shop':
  user     => 'shop',
  password => postgresql::postgresql_password('shop', 'pg-secret'),
}

class { 'mysql::server': }
mysql::db { 'blog':
  user     => 'blog',
  password => 'my-secret',
  grant    => ['SELECT'],
  charset  => 'utf8mb4',
  collate  => 'utf8mb4_general_ci',
}

package { 'iptables-persistent': }
resources { 'firewall': purge => true }
firewall { '001 loopback': proto => 'all', iniface => 'lo', action => 'accept' }
firewall { '100 postgres': proto => 'tcp', dport => 5432, action => 'drop' }
"""
ANSWERS = """
PGPASSWORD=pg-secret psql -h 127.0.0.1 -U shop shop -Atc 'select 6 * 7'
mysql -ublog -pmy-secret blog -Ne 'select 7 * 7'
iptables -S INPUT | grep -ow -e 5432 -e 23
"""
NO_CLOUD = 'facts: { blocklist: ["EC2", "az_metadata", "cloud", "gce"] }'


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_two_databases_and_a_firewall_with_either_runtime(
    lab, orch, puppet_modules, portable_runtime
):
    host = lab.systemd_host()
    host.write("/etc/dpkg/dpkg.cfg.d/lab", "force-unsafe-io\n")
    lab.debian_archive().enable(host)
    for name in MODULES:
        shutil.copytree(puppet_modules / name, orch.project / "modules" / name)
    orch.use(host)

    # Only what the host's own sshd starts may touch its firewall.
    def on_host(command):
        done = orch("command", command, "-t", "all", "--format=json", code=0, timeout=300)
        return done.items["web1"]["value"]["stdout"]

    def apply(manifest=SITE, *flags, code=0):
        orch.write("site.pp", manifest)
        done = orch("run", "-t", "all", "--format=json", *flags, code=code, timeout=600)
        return Report(done, "web1")

    assert apply().value["ruby"]["runtime"].endswith("portable")
    assert on_host(ANSWERS) == "42\n49\n5432\n"
    assert not host.succeeds("command -v ruby")
    assert apply().statuses == {}

    host.run("apt-get install -qy --no-install-recommends puppet-agent", timeout=300)
    host.write("/etc/facter/facter.conf", NO_CLOUD)
    shutil.copytree(orch.project / "modules", host.path("/srv/modules"))
    host.write("/srv/site.pp", SITE)
    previewed = on_host("puppet apply --noop --color=false --modulepath /srv/modules /srv/site.pp")
    assert "Applied catalog" in previewed
    assert "(noop)" not in previewed

    on_host("iptables -A INPUT -p tcp --dport 23 -j ACCEPT; mysql -e 'drop user blog@localhost'")
    repaired = apply()
    assert repaired.value["ruby"]["runtime"].endswith("installed")
    assert {"Resources[firewall]", "Mysql_user[blog@localhost]"} <= {*repaired.having("changed")}
    assert on_host(ANSWERS) == "42\n49\n5432\n"

    closing = "firewall { '000 no new': proto => tcp, state => 'NEW', action => drop }"
    saved = host.read("/etc/iptables/rules.v4")
    assert "The old rules were put back" in apply(closing, code=1).error
    assert (on_host(ANSWERS), host.read("/etc/iptables/rules.v4")) == (
        "42\n49\n5432\n",
        saved,
    )
    apply(closing, "--allow-lockout")
    orch("command", "true", "-t", "all", "--connect-timeout=2", code=1)
