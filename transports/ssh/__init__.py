"""SSH, on asyncssh or through the `ssh` program.

Only `bridge`, `channel`, `client`, `connection` and `openssh.process` see trio; the rest runs on
asyncio.
"""

from transports.ssh.loading import load_asyncssh

load_asyncssh()
