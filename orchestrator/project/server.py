"""What a project's code finds in the place of a Puppet server: its name, folders and version."""

import contextlib
import hashlib
import os
import shlex
import socket
import subprocess
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any

import platformdirs

from orchestrator.project.settings import Project

_SCRIPT_SECONDS = 30
# Reserved for documentation. Connecting a datagram socket sends nothing, and picks the route.
_ANY_DISTANT_ADDRESS = "192.0.2.1"


def server_facts(project: Project) -> dict[str, Any]:
    """The controller's, as `puppet apply` gives its own host's, unless the project says."""
    facts = {"servername": socket.gethostname()}
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        facts["serverip"] = "127.0.0.1"
        probe.connect((_ANY_DISTANT_ADDRESS, 9))
        facts["serverip"] = probe.getsockname()[0]
    return facts | dict(project.server_facts)


def server_settings(project: Project) -> dict[str, Any]:
    environment = project.environment
    settings: dict[str, Any] = {"vardir": str(project.directory / ".orch/vardir")}
    if environment.has_settings:
        settings["environmentpath"] = str(_environmentpath(project))
        settings["manifest"] = str(environment.manifest or environment.folder / "manifests")
    if project.enc:
        settings |= {"node_terminus": "exec", "external_nodes": project.enc}
    settings |= dict(project.puppet_settings)
    return settings | {
        "vardir": str(project.directory / os.path.expanduser(str(settings["vardir"])))
    }


def config_version(project: Project, warn: Callable[[str], None]) -> str | None:
    """What the environment's script prints. It only labels a run, so its failure stops none."""
    environment = project.environment
    if not environment.config_version:
        return None
    variables = {"environment": environment.name, "environmentpath": _environmentpath(project)}
    try:
        program, *arguments = shlex.split(environment.config_version)
        words = [Template(word).safe_substitute(variables) for word in (program, *arguments)]
        done = subprocess.run(
            [environment.folder / words[0], *words[1:]],
            cwd=environment.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SCRIPT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        warn(f"config_version of the environment {environment.name} cannot be run: {error}")
        return None
    if done.returncode:
        said = done.stderr.strip()[-300:]
        warn(f"config_version of {environment.name} exited with {done.returncode}. {said}".strip())
        return None
    return done.stdout.strip()[:200]


def _environmentpath(project: Project) -> Path:
    """Code finds its own folder as `$environmentpath/$environment`, so a link makes that true."""
    environment = project.environment
    if environment.folder.name == environment.name:
        return environment.folder.parent
    digest = hashlib.sha256(os.fsencode(environment.folder)).hexdigest()[:24]
    holder = platformdirs.user_cache_path("orch") / "environment-links-1" / digest
    with contextlib.suppress(OSError):  # It is there already, or this user has no cache.
        holder.mkdir(0o700, parents=True, exist_ok=True)
        (holder / environment.name).symlink_to(environment.folder)
    return holder
