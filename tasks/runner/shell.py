"""How a user's command line is handed to the shell."""

import os
from typing import List, Tuple

_LONGEST_ARGUMENT = 30000
# Keeps a command out of the process list, with nothing but the shell's built-ins.
_SCRIPT_FROM_STDIN = """eval "$(while IFS= read -r l; do printf '%s\\n' "$l"; done)" """


def shell_call(command: str, is_secret: bool) -> Tuple[List[str], bytes]:
    """The arguments and the input that run a command line."""
    script = os.fsencode(command)
    if is_secret or len(script) > _LONGEST_ARGUMENT:
        return ["/bin/sh", "-c", _SCRIPT_FROM_STDIN], script + b"\n"
    return ["/bin/sh", "-c", command], b""
