"""One line of an authorized_keys file."""

import re
from typing import Match, Optional

_AUTHORIZED = re.compile(
    r'\s*(?![\s#])(?:(?P<options>(?:[^\s"]|"(?:\\"|\\(?!")|[^"\\])*")+)\s+)??'
    r"(?P<type>(?:ssh|ecdsa|sk|rsa|webauthn)-[\w@.-]+)\s+(?P<key>\S+)\s*(?P<name>.*)"
)


def authorized_key(line: str) -> Optional[Match[str]]:
    """The `options`, `type`, `key` and `name` of a line of authorized_keys, if it holds a key."""
    return _AUTHORIZED.fullmatch(line.rstrip())
