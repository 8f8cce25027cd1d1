"""`parallel_ssh.py KEY PORT COMMAND` runs a command with parallel-ssh, which checks no host key."""

import sys
from pathlib import Path

from pssh.clients import ParallelSSHClient

key, port, command = sys.argv[1:]
addresses = Path("addresses").read_text().split()
client = ParallelSSHClient(
    addresses, user="root", port=int(port), pkey=key, allow_agent=False, pool_size=len(addresses)
)
for output in client.run_command(command):
    print(*output.stdout)
