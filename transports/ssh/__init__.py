"""SSH, on asyncssh or through the `ssh` program.

Only `bridge`, `channel`, `client`, `connection` and `openssh.process` see trio; the rest runs on
asyncio.
"""

import warnings

with warnings.catch_warnings():
    # As it loads, asyncssh names algorithms that cryptography has deprecated.
    warnings.filterwarnings("ignore", module=r"asyncssh\.")
    import asyncssh  # noqa: F401
