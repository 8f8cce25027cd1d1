"""Whether a built-in type or function may stand in for the one that a module defines."""

import json
from typing import Literal

from orchestrator.language.modules import Modules

# The major releases that orch's ports were compared with.
_COMPARED = {
    "stdlib": range(8, 10),
    "concat": range(7, 11),
    "inifile": range(5, 7),
    "vcsrepo": range(1, 8),
    "registry": range(4, 6),
    **{
        f"{name}_core": range(1, 4)
        for name in ("cron", "host", "mailalias", "mount", "nagios", "sshkeys", "yumrepo")
    },
}


def why_not_ported(modules: Modules, kind: Literal["type", "function"], name: str) -> str | None:
    """None if no module defines the name, or its code is known to equal orch's. Else the reason."""
    path = modules.ruby_type(name) if kind == "type" else modules.ruby_function(name)
    if path is None:
        return None
    module, root = next(each for each in modules.paths.items() if path.is_relative_to(each[1]))
    try:
        version = json.loads((root / "metadata.json").read_bytes())["version"]
        if int(version.partition(".")[0]) in _COMPARED.get(module, ()):
            return None
    except (OSError, ValueError, KeyError):
        version = "without a version"
    return f"{module} {version} has not been compared with orch's {name}"
