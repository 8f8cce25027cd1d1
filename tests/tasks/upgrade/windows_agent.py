"""A Windows host with a stand-in agent, and `orch upgrade-agent` aimed at it."""

import re

from tests.lab.host import wait_until
from tests.lab.windows.agents import PUPPET, agent_msi

DATA = "C:/ProgramData/PuppetLabs/puppet"
CONF = f"{DATA}/etc/puppet.conf"
PAUSE = f"{DATA}/cache/state/agent_disabled.lock"
RUN_LOCK = f"{DATA}/cache/state/agent_catalog_run.lock"
FOLDER = r"C:\My Agent"
STATE = "C:/ProgramData/orch/upgrade"
SETTINGS = b"# caf\xe9\r\n[main]\nserver = real\r\nserverport = 8141\n[agent]\n  splay = true"


class Site:
    """It starts at 7.0.0, in a folder of its own, with the environment `old` remembered."""

    def __init__(self, host):
        self.host = host
        self.orch = None
        host.write("C:/lab/first.msi", agent_msi("7.0.0"))
        host.write(CONF, "")
        host.path(PAUSE).parent.mkdir(parents=True)
        host.cmd(
            rf'msiexec /i C:\lab\first.msi /qn INSTALLDIR="{FOLDER}" PUPPET_AGENT_ENVIRONMENT=old'
        )
        wait_until(lambda: self.runs, "the first run")
        assert b"environment=old" in host.read_bytes(CONF)

    def begin(self, orch):
        self.orch = orch
        orch.use(self.host)
        self.host.write(CONF, SETTINGS)
        self.host.remove("C:/lab/runs")
        self.host.remove("C:/lab/installs")
        return self

    def start(self, *args, **options):
        return self.orch.start("upgrade-agent", "-t", "win1", "--format", "json", *args, **options)

    def finish(self, process, code=0):
        return self.orch.finish(process, code=code).items["win1"]["value"]

    def upgrade(self, *args, code=0, **options):
        return self.finish(self.start(*args, **options), code)

    def msi(self, version, name=PUPPET):
        return "--msi", self.orch.write(f"{name}-{version}.msi", agent_msi(version, name))

    @property
    def version(self):
        return self.host.read(rf"{FOLDER}\VERSION")

    @property
    def installs(self):
        return self.log("installs").decode().splitlines()

    @property
    def runs(self):
        """The puppet.conf of each run."""
        return self.log("runs").split(b"\f")[:-1]

    def log(self, name):
        path = f"C:/lab/{name}"
        return self.host.read_bytes(path) if self.host.exists(path) else b""

    def service(self, name="puppet"):
        """Whether it runs, its start type, and its account."""
        key = rf"HKLM\System\CurrentControlSet\Services\{name}"
        said = self.host.cmd(f"sc query {name} & reg query {key}").stdout
        start = re.search(r"Start\s+REG_DWORD\s+0x(\d)", said)[1]
        account = re.search(r"ObjectName\s+REG_SZ\s+(.*)", said)[1]
        return "RUNNING" in said, {"2": "auto", "3": "manual", "4": "disabled"}[start], account

    def assert_back_at_work(self, conf=SETTINGS):
        assert self.host.read_bytes(CONF) == conf
        assert not self.host.exists(PAUSE)
        assert set(wait_until(lambda: self.runs, "a run")) == {conf}


def story(value):
    before, after = (value[when] and value[when]["version"] for when in ("before", "after"))
    return before, after, value["outcome"]


def refusal(value):
    return value["_error"]["kind"].removeprefix("orch/upgrade-"), value["_error"]["msg"]
