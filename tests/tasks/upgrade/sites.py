"""A host with an old agent and its repositories, alike for dnf, apt and zypper."""

import pytest

from tests.lab import require
from tests.lab.agents import install_agent

MANAGERS = ["dnf", "apt", "zypper"]
SYSTEMS = {"dnf": "rocky9", "apt": "debian12", "zypper": "sles15"}
SOURCES = {
    "dnf": "/etc/yum.repos.d",
    "apt": "/etc/apt/sources.list.d",
    "zypper": "/etc/zypp/repos.d",
}
REFRESH = {
    "dnf": "dnf -y --refresh --setopt='*.skip_if_unavailable=0' makecache",
    "apt": "apt-get update --error-on=any",
    "zypper": "zypper -n refresh",
}
SETTINGS = "/etc/yum.repos.d /etc/dnf /etc/pki /etc/apt /etc/zypp /etc/puppetlabs"


def managers(quick):
    """Parameters for all three, of which all but one are slow."""
    return [pytest.param(one, marks=[] if one == quick else pytest.mark.slow) for one in MANAGERS]


class Site:
    def __init__(self, agents, manager, *, systemd=False):
        require(manager)
        self.agents = agents
        self.manager = manager
        self.key_id = f"gpg-pubkey-{agents.lab.signing_key.fingerprint[-8:].lower()}"
        # The lab's systemd image has no zypper.
        start = agents.lab.systemd_host if systemd and manager != "zypper" else agents.lab.host
        self.host = start(os=SYSTEMS[manager])

    def repository(self, *recipes, name="mirror", component="puppet8", **options):
        if self.manager == "apt":
            options = {"suite": "bookworm", "component": component, **options}
        return self.agents.repository(self.manager, *recipes, name=name, **options)

    def enable(self, repository):
        repository.enable(self.host, *([] if self.manager == "apt" else [self.manager]))

    def install(self, repository, *packages):
        """Afterwards rpm does not know the lab's key, as it would not know a new vendor's."""
        install_agent(self.host, self.manager, repository, *packages)
        self.forget_key()

    def forget_key(self):
        if self.manager != "apt":
            self.host.run(f"! rpm -q {self.key_id} || rpm -e {self.key_id}")

    def source_file(self, name):
        return f"{SOURCES[self.manager]}/{name}.{'list' if self.manager == 'apt' else 'repo'}"

    def arguments(self, orch, repository, *flags, key=None):
        orch.use(self.host)
        source = ["--repo-url", repository.url]
        if "--no-gpg-check" not in flags:
            source += ["--gpg-key", key or repository.key_url]
        return ["upgrade-agent", "-t", "web1", "--format", "json", *source, *flags]

    def upgrade(self, orch, repository, *flags, key=None, code=0, env=None):
        """The `value` of the host's result."""
        __tracebackhide__ = True
        self.outcome = orch(*self.arguments(orch, repository, *flags, key=key), code=code, env=env)
        return self.outcome.items["web1"]["value"]

    def refusal(self, orch, repository, *flags, kind, **options):
        """The message of an upgrade that must fail and leave everything as it was."""
        before = self.state()
        value = self.upgrade(orch, repository, *flags, code=1, **options)
        assert value["_error"]["kind"] == f"orch/upgrade-{kind}", value["_error"]["msg"]
        assert self.state() == before
        return value["_error"]["msg"]

    def packages(self):
        """The versions of the lab's packages, by name."""
        if self.manager == "apt":
            listing = "dpkg-query -W -f '${Status} ${Package} ${Version} ${Maintainer}\\n'"
            lines = self.host.output(f"{listing} | grep 'ok installed.*orch lab' | cut -d' ' -f4,5")
        else:
            lines = self.host.output("rpm -qa --qf '%{NAME} %{VERSION}\\n'")
        found = {
            name: build.partition("-")[0] for name, build in map(str.split, lines.splitlines())
        }
        return {name: found[name] for name in found.keys() - {"gpg-pubkey", "lab-base"}}

    def service(self, name="puppet"):
        """Its process, if it runs, and whether it starts at boot."""
        if self.host.exists("/run/systemd/system"):
            process = self.host.output(f"systemctl show --value -p MainPID {name}")
            return int(process) or None, self.host.succeeds(f"systemctl is-enabled {name}")
        process = self.host.output(f"cat /run/{name}.pid", check=False)
        return int(process or 0) or None, self.host.succeeds(f"ls /etc/rc2.d/S??{name}")

    def state(self):
        files = f"find {SETTINGS} -type f -printf '%m %p\\n' -exec sha256sum {{}} + | sort"
        keys = "rpm -q --qf '%{VERSION} %{PUBKEYS}' gpg-pubkey"
        settings = self.host.output(f"{files}; {keys}", check=False).splitlines()
        return settings, self.packages(), self.service()
