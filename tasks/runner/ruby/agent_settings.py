"""An installed agent's settings, and where it keeps the lock that it holds during a run."""

import os
import re
from typing import Dict, Optional

from .installed import Installed, text_of

# Each distribution writes its own folders into Puppet's source. These are the vendors'.
_FOLDERS = {
    "conf": "/etc/puppetlabs/puppet",
    "code": "/etc/puppetlabs/code",
    "var": "/opt/puppetlabs/puppet/cache",
    "public": "/opt/puppetlabs/puppet/public",
    "run": "/var/run/puppetlabs",
    "log": "/var/log/puppetlabs/puppet",
}
_DEFAULTS = {
    "statedir": "$vardir/state",
    "agent_catalog_run_lockfile": "$statedir/agent_catalog_run.lock",
}
_DEEPEST = 10


def read_settings(installed: Installed) -> Dict[str, str]:
    """The agent's folders and what its puppet.conf sets, with `$variables` as they are written."""
    source = text_of(f"{installed.library}/puppet/util/run_mode.rb")
    settings = dict(_DEFAULTS)
    for name, usual in _FOLDERS.items():
        found = re.search(rf"""def {name}_dir\s+which_dir\(\s*["'](/[^"']+)""", source)
        settings[f"{name}dir"] = found.group(1) if found else usual
    debians = re.search(r"""system_ssl = ["'](/[^"']+)""", source)
    settings["ssldir"] = debians.group(1) if debians else "$confdir/ssl"
    settings.update(_agents_settings(text_of(os.path.join(settings["confdir"], "puppet.conf"))))
    if "masterport" in settings:
        settings.setdefault("serverport", settings["masterport"])
    return settings


def lock_path(installed: Installed) -> Optional[str]:
    """None if it depends on a setting that only Puppet can work out."""
    settings = read_settings(installed)
    path = settings["agent_catalog_run_lockfile"]
    for _ in range(_DEEPEST):
        path = re.sub(r"\$\{?(\w+)\}?", lambda name: settings.get(name[1], name[0]), path)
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
            value = re.sub(r"(?<!\$)\{[^}]*\}", "", setting.group(2))
            current.setdefault(setting.group(1), value.strip().strip("\"'"))
    return {**sections["main"], **sections["agent"]}
