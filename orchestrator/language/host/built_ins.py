"""The variables that exist before any code runs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orchestrator.errors import Position
from orchestrator.language.diagnostics import Code, Diagnostic
from orchestrator.language.version import LANGUAGE_VERSION

_ENVIRONMENT = "production"
# The settings that hold the host's name.
SETTINGS_WITH_NAME = ("certname", "all_local")


def built_in_variables(facts: dict[str, Any], trusted: dict[str, Any]) -> dict[str, Any]:
    """Those that neither a fact nor a variable of the same name can replace."""
    server_facts = {"serverversion": LANGUAGE_VERSION, "environment": _ENVIRONMENT}
    return {
        **server_facts,
        "title": "main",
        "name": "main",
        "module_name": "",
        "facts": facts,
        "server_facts": server_facts,
        "trusted": trusted,
    }


def trusted_data(certname: str, extensions: dict[str, Any]) -> dict[str, Any]:
    hostname, _, domain = certname.partition(".")
    return {
        "authenticated": "local",
        "certname": certname,
        "extensions": extensions,
        "hostname": hostname,
        "domain": domain or None,
        "external": {},
    }


def settings_variables(node: str, modulepath: Sequence[Path]) -> dict[str, Any]:
    """`$settings::*`: the settings that manifests read, with the defaults of Puppet's packages."""
    settings = {
        "environment": _ENVIRONMENT,
        "modulepath": os.pathsep.join(map(str, modulepath)),
        "certname": node,
        "server": "puppet",
        "ca_server": "puppet",
        "serverport": 8140,
        "masterport": 8140,
        "user": "puppet",
        "group": "puppet",
        "confdir": "/etc/puppetlabs/puppet",
        "config": "/etc/puppetlabs/puppet/puppet.conf",
        "ssldir": "/etc/puppetlabs/puppet/ssl",
        "codedir": "/etc/puppetlabs/code",
        "environmentpath": "/etc/puppetlabs/code/environments",
        "vardir": "/opt/puppetlabs/puppet/cache",
        "logdir": "/var/log/puppetlabs/puppet",
        "rundir": "/var/run/puppetlabs",
        "noop": False,
        "tasks": False,
        "storeconfigs": False,
        "strict": "warning",
        "strict_variables": False,
    }
    return {**settings, "all_local": settings}


def unknown_setting(name: str, position: Position | None) -> Diagnostic:
    return Diagnostic(
        Code.MISSING_SETTING,
        f"The code reads $settings::{name}, a setting of Puppet's that orch does not have",
        "Give the code that value in another way, such as a class parameter.",
        position,
    )
