"""The facts of the systemd module and of stdlib that the other probes do not give."""

import os

from ..state import state_folder
from .reading import Facts, names_in


def stdlib() -> Facts:
    return {"is_pe": False, "puppet_vardir": state_folder()}


def systemd_version() -> Facts:
    if not os.path.isdir("/run/systemd/system"):
        return {}
    for folder in ("/usr/lib64", f"/usr/lib/{os.uname().machine}-linux-gnu", "/usr/lib", "/lib"):
        for name in names_in(f"{folder}/systemd"):
            if name.startswith("libsystemd-shared-"):
                return {"systemd_version": name.split("-")[2].split(".")[0]}
    return {"systemd_version": _systemctl("--version").split()[1]}


def systemd_services() -> Facts:
    """This takes systemd a good while, so it is gathered only on request."""
    if not os.path.isdir("/run/systemd/system"):
        return {}
    states = "--state=enabled,disabled,enabled-runtime,indirect"
    listing = _systemctl("list-unit-files", "--no-legend", "systemd-*", "-t", "service", states)
    rows = (line.split() for line in listing.splitlines())
    return {"systemd_internal_services": {row[0]: row[1] for row in rows}}


def _systemctl(*arguments: str) -> str:
    from ..commands import Commands

    return Commands().run(["systemctl", *arguments], timeout=30).stdout
