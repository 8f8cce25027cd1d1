"""What orch is doing when a fault strikes, and what that should bring about."""

import hashlib
import random
import stat
from typing import NamedTuple

from tests.lab import agents

# Each start of a user's command adds a line.
STARTS = "/run/lab/starts"
LARGE = random.Random(0).randbytes(5 << 20)  # enough to be streamed


class Entry(NamedTuple):
    mode: int
    digest: str | None


def file(content, mode=0o644):
    return Entry(mode, hashlib.sha256(content).hexdigest())


def folder(mode=0o755):
    return Entry(mode, None)


def entry_at(path):
    mode = stat.S_IMODE(path.lstat().st_mode)
    return folder(mode) if path.is_dir() else file(path.read_bytes(), mode)


class Operation:
    os = None
    goal = {}
    program = None
    """A pattern for the command line of the real program that faults are timed by."""

    def prepare(self, host, orch):
        """Set both sides up, and return orch's arguments."""
        raise NotImplementedError

    def state(self, host):
        root = host.path("/srv")
        return {str(path.relative_to(root)): entry_at(path) for path in root.rglob("*")}


class Run(Operation):
    goal = {
        "conf": file(b"new\n"),
        "lines": file(b"one\ntwo\n"),
        "large": file(LARGE, 0o600),
        "reloaded": file(b""),
    }

    def prepare(self, host, orch):
        host.write("/srv/conf", "old\n")
        host.write("/srv/lines", "one\n")
        orch.write("modules/app/files/large", LARGE)
        orch.write(
            "site.pp",
            f"""
            file {{ '/srv/conf': content => "new\\n" }}
            ~> exec {{ 'reload':
              command     => 'echo >>{STARTS}; sh /etc/work; touch /srv/reloaded',
              provider    => shell,
              refreshonly => true,
            }}
            file_line {{ 'two': path => '/srv/lines', line => 'two' }}
            file {{ '/srv/large': source => 'puppet:///modules/app/large', mode => '0600' }}
            """,
        )
        return ["run", "site.pp"]


class Task(Operation):
    goal = {"done": file(b"")}

    def prepare(self, host, orch):
        script = f"#!/bin/sh\necho >>{STARTS}; echo begun; sh /etc/work; umask 22; : >/srv/done\n"
        orch.write("modules/app/tasks/work.sh", script)
        orch.write("modules/app/tasks/work.json", '{"files": ["app/files/large"]}')
        orch.write("modules/app/files/large", LARGE)
        return ["task", "run", "app::work"]


class Upload(Operation):
    files = {"conf": b"new\n", "large": LARGE, "sub/a": b"a", "sub/b": b"b"}
    goal = {
        "tree": folder(),
        "tree/sub": folder(),
        **{f"tree/{name}": file(content) for name, content in files.items()},
    }

    def prepare(self, host, orch):
        host.write("/srv/tree/conf", "old\n")
        host.write("/srv/tree/large", "old\n")
        for name, content in self.files.items():
            orch.write(f"tree/{name}", content)
        return ["file", "upload", "tree", "/srv/tree"]


class Upgrade(Operation):
    os = "rocky9"
    configuration = b"[main]\nserver = real.example\n"
    goal = {agents.VERSION_FILE: file(b"8.10.0\n"), agents.PUPPET_CONF: file(configuration)}

    def __init__(self, lab):
        made = agents.Agents(lab)
        self._old = made.repository("dnf", agents.puppet_agent("7.34.0"), name="puppet7")
        self._new = made.repository("dnf", agents.puppet_agent("8.10.0"), name="new")

    def prepare(self, host, orch):
        agents.install_agent(host, "dnf", self._old, "puppet-agent")
        host.write(agents.PUPPET_CONF, self.configuration)
        host.write(agents.BEFORE_UNPACKING, f"echo >>{STARTS}; sh /etc/work")
        return ["upgrade-agent", "--repo-url", self._new.url, "--gpg-key", self._new.key_url]

    def state(self, host):
        paths = filter(host.exists, [*self.goal, agents.DISABLED_LOCK])
        return {path: entry_at(host.path(path)) for path in paths}
