"""orch, which also says on stderr how often it had to wait for an SSH host.

Opening a session is one round trip. So is sending after having waited for output, however the
network cut either into pieces. That makes the count independent of timing.
"""

import sys
from importlib.metadata import entry_points
from itertools import pairwise

from transports.ssh.channel import SshProcess

calls = []


def record(name):
    original = getattr(SshProcess, name)

    async def recording(*arguments):
        calls.append(name)
        return await original(*arguments)

    setattr(SshProcess, name, recording)


def report():
    turns = list(pairwise(calls)).count(("receive", "send"))
    print(f"round trips: {calls.count('open') + turns}", file=sys.stderr)


if __name__ == "__main__":
    for method in ("open", "send", "receive"):
        record(method)
    try:
        entry_points(group="console_scripts")["orch"].load()()
    finally:
        report()
