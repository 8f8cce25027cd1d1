"""The facts of the systemd module and of stdlib that the other probes do not give."""

import os
from typing import Iterator

from ..state import state_folder
from .reading import Facts, names_in, read

_VENDORS_UNITS = ("/usr/lib/systemd/system", "/lib/systemd/system")
_LOCAL_UNITS = (
    *("/etc/systemd/system*", "/usr/local/lib/systemd/system"),
    *("/run/systemd/system*", "/run/systemd/generator*", "/run/systemd/transient"),
)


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
    # systemd takes 10 ms for each unit, and most of its own can be neither enabled nor disabled.
    names = {name.partition("@")[0].partition(".service")[0] for name in _switchable_units()}
    patterns = [name + ending for name in sorted(names) for ending in (".service", "@*")]
    options = "--no-legend", "-t", "service", "--state=enabled,disabled,enabled-runtime,indirect"
    listing = _systemctl("list-unit-files", *options, *patterns) if patterns else ""
    rows = (line.split() for line in listing.splitlines())
    return {"systemd_internal_services": {row[0]: row[1] for row in rows}}


def _switchable_units() -> Iterator[str]:
    """Each of systemd's own units that has an [Install] section, a drop-in, or a local link."""
    import glob

    vendors = set(map(os.path.realpath, _VENDORS_UNITS))  # On most hosts they are one folder.
    for path in (path for top in vendors for path in glob.glob(f"{top}/systemd-*")):
        if os.path.isdir(path) or "[Install]" in read(path):
            yield os.path.basename(path)
    for top in (top for pattern in _LOCAL_UNITS for top in glob.glob(pattern)):
        for folder, folders, files in os.walk(top):
            for name in folders + files:
                real = os.path.basename(os.path.realpath(os.path.join(folder, name)))
                yield from (each for each in (name, real) if each.startswith("systemd-"))


def _systemctl(*arguments: str) -> str:
    from ..commands import Commands

    return Commands().run(["systemctl", *arguments], timeout=30).stdout
