"""Where an installed agent keeps the lock that it holds during a run."""

import os
import re
from typing import Dict, Optional

from .installed import Installed, text_of

# Each distribution writes its own folders into Puppet's source. These are the vendors'.
_FOLDERS = {"conf": "/etc/puppetlabs/puppet", "var": "/opt/puppetlabs/puppet/cache"}
_DEFAULTS = {
    "statedir": "$vardir/state",
    "agent_catalog_run_lockfile": "$statedir/agent_catalog_run.lock",
}
_DEEPEST = 10


def lock_path(installed: Installed) -> Optional[str]:
    """None if it depends on a setting that only Puppet can work out."""
    source = text_of(f"{installed.library}/puppet/util/run_mode.rb")
    settings = dict(_DEFAULTS)
    for name, usual in _FOLDERS.items():
        found = re.search(rf"""def {name}_dir\s+which_dir\(\s*["'](/[^"']+)""", source)
        settings[f"{name}dir"] = found.group(1) if found else usual
    settings.update(_agents_settings(text_of(os.path.join(settings["confdir"], "puppet.conf"))))
    path = settings["agent_catalog_run_lockfile"]
    for _ in range(_DEEPEST):
        path = re.sub(r"\$(\w+)", lambda name: settings.get(name[1], name[0]), path)
    return path if os.path.isabs(path) and "$" not in path else None


def _agents_settings(text: str) -> Dict[str, str]:
    sections: Dict[str, Dict[str, str]] = {"main": {}, "agent": {}}
    current = sections["main"]
    for line in text.splitlines():
        heading = re.match(r"\s*\[(\w+)\]", line)
        setting = re.match(r"\s*(\w+)\s*=\s*(.*)", line)
        if heading:
            current = sections.setdefault(heading.group(1), {})
        elif setting:
            # A path may be followed by its owner and mode, in braces.
            value = re.sub(r"\{[^}]*\}", "", setting.group(2))
            current.setdefault(setting.group(1), value.strip().strip("\"'"))
    return {**sections["main"], **sections["agent"]}
