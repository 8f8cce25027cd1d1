"""From a distribution's Puppet to a vendor's, which keeps its files in other places."""

import pytest

from tests.lab.agents import (
    AFTER_UNPACKING,
    DISABLED_LOCK,
    PUPPET,
    PUPPET_CONF,
    SSL,
    Agents,
    distributions_agent,
    openvox_agent,
    puppet_agent,
)
from tests.lab.host import wait_until
from tests.tasks.upgrade.sites import Site

SETTINGS = "[main]\nserver = real.example\n"
OLD_SSL = "/var/lib/puppet/ssl"
OLD_LOCK = "/var/cache/puppet/state/agent_disabled.lock"
STATE = "/var/lib/orch/upgrade"
POWER_FAILS = (
    f"kill -9 $(readlink {STATE}/lock | cut -d: -f1)"
    f" $(ps -o pid= -s $(cut -d: -f1 {STATE}/last/worker))"
)


@pytest.fixture(scope="module")
def agents(shared_lab):
    return Agents(shared_lab)


def enrolled_site(agents, manager="apt", name="puppet-agent"):
    site = Site(agents, manager)
    site.install(site.repository(distributions_agent("7.23.0", name), name="distribution"), name)
    site.host.write("/etc/puppet/puppet.conf", SETTINGS)
    site.host.write("/etc/puppet/csr_attributes.yaml", "challenge", 0o600)
    site.host.write(f"{OLD_SSL}/certs/web1.pem", "certificate")
    site.host.write(f"{OLD_SSL}/private_keys/web1.pem", "key", 0o600)
    site.new = site.repository(puppet_agent("8.10.0"), openvox_agent("8.19.0"))
    return site


def assert_enrolled(host, settings=SETTINGS, ssl=SSL):
    assert host.read(PUPPET_CONF) == settings
    assert host.read(f"{ssl}/certs/web1.pem") == "certificate"
    for secret in (f"{ssl}/private_keys/web1.pem", "/etc/puppetlabs/puppet/csr_attributes.yaml"):
        assert host.output(f"stat -c %a {secret}") == "600"
    assert not host.exists(f"{STATE}/enrolment")


@pytest.mark.parametrize(
    ("manager", "name", "agent"),
    [
        ("apt", "puppet-agent", "puppet"),
        pytest.param("apt", "puppet", "openvox", marks=pytest.mark.slow),
        pytest.param("dnf", "puppet-agent", "openvox", marks=pytest.mark.slow),
        pytest.param("zypper", "puppet", "puppet", marks=pytest.mark.slow),
    ],
)
def test_settings_certificates_and_the_operators_pause_come_along(
    agents, orch, manager, name, agent
):
    site = enrolled_site(agents, manager, name)
    host = site.host
    host.run("/usr/bin/puppet agent --disable maintenance")
    host.write(f"{SSL}/private_keys/web1.pem", "of an earlier enrolment")
    layout = ("--repo-suite", "bookworm", "--repo-component", "puppet8")

    value = site.upgrade(orch, site.new, "--agent", agent, *layout)

    assert (value["outcome"], value["before"]["name"]) == ("upgraded", name)
    assert_enrolled(host)
    assert "maintenance" in host.read(DISABLED_LOCK)
    assert {"from": OLD_SSL, "to": SSL} in value["carried_over"]
    assert host.read(f"{SSL}.orch-old/private_keys/web1.pem") == "of an earlier enrolment"
    assert host.read(f"{OLD_SSL}/private_keys/web1.pem") == "key"


@pytest.mark.slow
def test_a_place_that_the_settings_name_is_followed(agents, orch):
    site = enrolled_site(agents)
    settings = f"{SETTINGS}ssldir = $statedir/ssl\n"
    site.host.write("/srv/puppet.conf", settings)
    site.host.run("ln -sf ../../srv/puppet.conf /etc/puppet/puppet.conf")
    site.host.run(f"mkdir -p /var/cache/puppet/state && mv {OLD_SSL} /var/cache/puppet/state")

    site.upgrade(orch, site.new)

    assert_enrolled(site.host, settings, "/opt/puppetlabs/puppet/cache/state/ssl")
    assert not site.host.exists(DISABLED_LOCK)
    assert not site.host.exists(OLD_LOCK)


@pytest.mark.parametrize("cut", ["copy", pytest.param("install", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_rerun_finishes_a_carry_over_that_was_cut_short(agents, orch, cut):
    site = enrolled_site(agents)
    host = site.host
    wait = "[ -e /run/held ] || { touch /run/held; sleep 600; }"
    if cut == "install":
        host.write(AFTER_UNPACKING, wait)
    else:
        slow_copy = f'#!/bin/sh\n/bin/cp "$@" || exit\ncase $* in *ssl.orch-new) {wait} ;; esac\n'
        host.write("/usr/local/bin/cp", slow_copy, 0o755)
    process = orch.start(*site.arguments(orch, site.new))
    wait_until(lambda: host.exists("/run/held"), "the step")
    host.run(POWER_FAILS)
    orch.finish(process, code=1)
    assert "disabled" in host.output(f"{PUPPET} agent --test", check=False)

    site.upgrade(orch, site.new)

    assert_enrolled(host)
    assert not host.exists(DISABLED_LOCK)
    assert not host.exists(OLD_LOCK)
    assert host.output("find /etc/puppetlabs -name '*.orch-new'") == ""


@pytest.mark.slow
def test_an_agent_that_cannot_be_enrolled_stays_paused_until_it_can(agents, orch):
    site = enrolled_site(agents)
    host = site.host
    host.run("/etc/init.d/puppet start")
    host.write(AFTER_UNPACKING, f"sed -i s/value=web1/value=web1.example/ {PUPPET}")

    for _ in range(2):
        error = site.upgrade(orch, site.new, code=1)["_error"]
        assert error["kind"] == "orch/upgrade-enrolment"
        assert "config set certname web1" in error["msg"]
        assert host.exists(DISABLED_LOCK)
    settings = f"{SETTINGS}certname = web1\n"
    host.write(PUPPET_CONF, settings)

    site.upgrade(orch, site.new)

    assert_enrolled(host, settings)
    assert not host.exists(DISABLED_LOCK)
    assert site.service()[0]


@pytest.mark.slow
def test_an_old_agent_that_does_not_answer_is_left_alone(agents, orch):
    site = enrolled_site(agents)
    site.host.write("/usr/bin/puppet", "#!/bin/sh\necho cannot load such file; exit 1\n")

    assert "cannot load such file" in site.refusal(orch, site.new, kind="enrolment")


# The real Puppet again, with the vendors' places in the one file that has them.
AS_A_VENDOR_BUILDS_IT = """
set -e
mkdir /srv/vendor
cp -r /usr/lib/ruby/vendor_ruby/* /srv/vendor
mkdir /srv/vendor/bin
cp /usr/bin/puppet /srv/vendor/bin
sed -i 's|"/etc/puppet/code"|"/etc/puppetlabs/code"|; s|"/etc/puppet"|"/etc/puppetlabs/puppet"|
    s|"/var/lib/puppet/ssl"|"/etc/puppetlabs/puppet/ssl"|
    s|"/var/cache/puppet|"/opt/puppetlabs/puppet/cache|' /srv/vendor/puppet/util/run_mode.rb
"""
VENDORS_PROGRAM = '#!/bin/sh\nexec ruby -I /srv/vendor /srv/vendor/bin/puppet "$@"\n'


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("agent", "recipe"), [("puppet", puppet_agent), ("openvox", openvox_agent)]
)
def test_from_debians_real_package(lab, trixie_host, orch, agent, recipe):
    host, agents = trixie_host, Agents(lab)
    version = host.output("puppet --version")
    host.run(AS_A_VENDOR_BUILDS_IT)
    (package,) = recipe(version)("deb")
    files = package.files | {PUPPET: VENDORS_PROGRAM}
    new = agents.repository("apt", recipe(version, release="99", files=files))
    host.run(
        "puppet config set server real.example && puppet config set certname web1.example"
        " && puppet agent --disable maintenance"
        f" && cd {OLD_SSL} && mkdir -p certs private_keys && openssl req -x509 -newkey rsa:2048"
        " -nodes -subj /CN=web1.example -out certs/web1.example.pem"
        " -keyout private_keys/web1.example.pem"
    )
    fingerprint = host.output("puppet agent --fingerprint")
    orch.use(host)

    source = ("--repo-url", new.url, "--gpg-key", new.key_url)
    done = orch("upgrade-agent", "-t", "web1", "--agent", agent, *source, code=0)

    assert f"Carried {OLD_SSL} over to {SSL}" in done.stdout
    assert not host.exists("/usr/bin/puppet")
    assert host.output(f"{PUPPET} config print ssldir") == SSL
    assert host.output(f"{PUPPET} config print server") == "real.example"
    assert "SHA256" in fingerprint
    assert host.output(f"{PUPPET} agent --fingerprint") == fingerprint
    assert "maintenance" in host.output(f"{PUPPET} agent --test 2>&1", check=False)
