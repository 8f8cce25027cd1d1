"""The variables that exist before any code runs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.errors import Position
from orchestrator.language.diagnostics import Code, Diagnostic
from orchestrator.language.host.identity import Identity
from orchestrator.language.version import DEFAULT_PUPPET, PUPPET_RELEASES

# The settings that hold the host's name.
SETTINGS_WITH_NAME = ("certname", "all_local")
_SSL = "/etc/puppetlabs/puppet/ssl"


@dataclass(frozen=True)
class Server:
    """What the code is told of the Puppet that compiles it."""

    environment: str = "production"
    major_version: int = DEFAULT_PUPPET
    # Further entries of `$server_facts`, and settings in place of the defaults, as pairs.
    facts: tuple[tuple[str, Any], ...] = ()
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def release(self) -> str:
        return PUPPET_RELEASES[self.major_version]


def built_in_variables(
    facts: dict[str, Any], trusted: dict[str, Any], server: Server
) -> dict[str, Any]:
    """Those that neither a fact nor a variable of the same name can replace."""
    fixed = {"serverversion": server.release, "environment": server.environment}
    return {
        **fixed,
        "title": "main",
        "name": "main",
        "module_name": "",
        "facts": facts,
        "server_facts": fixed | dict(server.facts),
        "trusted": trusted,
    }


def trusted_data(certname: str, identity: Identity) -> dict[str, Any]:
    hostname, _, domain = certname.partition(".")
    return {
        "authenticated": "local",
        "certname": certname,
        "extensions": identity.extensions or {},
        "hostname": hostname,
        "domain": domain or None,
        "external": identity.external,
    }


def settings_variables(node: str, modulepath: Sequence[Path], server: Server) -> dict[str, Any]:
    """`$settings::*`: the settings that manifests read, with the defaults of Puppet's packages."""
    is_strict = server.major_version >= 8
    settings = {
        "environment": server.environment,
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
        "ssldir": _SSL,
        "certdir": f"{_SSL}/certs",
        "privatekeydir": f"{_SSL}/private_keys",
        "publickeydir": f"{_SSL}/public_keys",
        "localcacert": f"{_SSL}/certs/ca.pem",
        "hostcrl": f"{_SSL}/crl.pem",
        "cadir": "/etc/puppetlabs/puppetserver/ca",
        "cacert": "/etc/puppetlabs/puppetserver/ca/ca_crt.pem",
        "cacrl": "/etc/puppetlabs/puppetserver/ca/ca_crl.pem",
        "ca_port": 8140,
        "report_server": "puppet",
        "reports": "store",
        "runinterval": 1800,
        "environment_timeout": 0,
        "node_terminus": "plain",
        "digest_algorithm": "sha256",
        "hiera_config": "/etc/puppetlabs/puppet/hiera.yaml",
        "basemodulepath": "/etc/puppetlabs/code/modules:/opt/puppetlabs/puppet/modules",
        "libdir": "/opt/puppetlabs/puppet/cache/lib",
        "statedir": "/opt/puppetlabs/puppet/cache/state",
        "codedir": "/etc/puppetlabs/code",
        "environmentpath": "/etc/puppetlabs/code/environments",
        "vardir": "/opt/puppetlabs/puppet/cache",
        "logdir": "/var/log/puppetlabs/puppet",
        "rundir": "/var/run/puppetlabs",
        "noop": False,
        "tasks": False,
        "storeconfigs": False,
        "strict": "error" if is_strict else "warning",
        "strict_variables": is_strict,
        **dict(server.settings),
    }
    return {**settings, "all_local": settings}


def unknown_setting(name: str, position: Position | None) -> Diagnostic:
    return Diagnostic(
        Code.MISSING_SETTING,
        f"The code reads $settings::{name}, a setting of Puppet's that orch does not have",
        "Give it a value under 'settings' under 'orch' in bolt-project.yaml.",
        position,
    )
