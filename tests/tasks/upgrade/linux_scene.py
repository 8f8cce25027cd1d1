"""A host with Puppet 7, and a repository that has Puppet 8 and OpenVox, for dnf."""

import time

from tests.lab import agents

STATE = "/var/lib/orch/upgrade"
CONFIGURATION = "[main]\nserver = real.example\n"


class Scene:
    def __init__(self, orch, host, repositories):
        self.orch = orch
        self.host = host
        self.old, self.new = repositories
        agents.install_agent(host, "dnf", self.old, "puppet-agent")
        host.write(agents.PUPPET_CONF, CONFIGURATION)
        orch.use(host)

    def arguments(self, *flags):
        source = ("--repo-url", self.new.url, "--gpg-key", self.new.key_url)
        return ("upgrade-agent", "-t", self.host.name, "--format", "json", *source, *flags)

    def upgrade(self, *flags, code=0, env=None):
        result = self.orch(*self.arguments(*flags), code=code, env=env)
        return result.items[self.host.name]["value"]

    def start(self, *flags):
        return self.orch.start(*self.arguments(*flags))

    @property
    def version(self):
        return self.host.read(agents.VERSION_FILE).strip()

    def snapshot(self, *folders):
        listing = "-printf '%p %m\\n' -type f -exec sha256sum {} +"
        return self.host.output(f"find {' '.join(folders)} {listing} | sort")

    def hold_the_install(self):
        """The next install waits, from when /run/held appears until /run/go does."""
        wait = "touch /run/held; until [ -e /run/go ]; do sleep 0.1; done"
        self.host.write(agents.BEFORE_UNPACKING, wait)

    def wait_for(self, path):
        deadline = time.monotonic() + 90
        while not self.host.exists(path):
            assert time.monotonic() < deadline, f"{path} did not appear"
            time.sleep(0.05)
