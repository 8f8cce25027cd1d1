"""A request as the shell variables that the scripts in tasks/upgrade read."""

import hashlib
import math

from orchestrator.actions.upgrade.linux_host import LinuxHost
from orchestrator.actions.upgrade.linux_scripts import Setting
from orchestrator.actions.upgrade.profile import Linux
from orchestrator.actions.upgrade.request import UpgradeRequest
from orchestrator.errors import OrchError


def shell_settings(request: UpgradeRequest, linux: Linux, host: LinuxHost) -> dict[str, Setting]:
    def fill(template: str | None) -> str:
        return request.fill(template or "", **host.placeholders)

    login = request.credentials
    repository = host.repository
    url = fill(repository.url)
    lines: dict[str, Setting] = {
        "manager": host.manager,
        "os": host.placeholders["os"],
        "release": host.placeholders["release"],
        "codename": host.placeholders["codename"],
        "fips": host.placeholders["fips"] == "true",
        "family": request.profile.family,
        "package": linux.package,
        "version": request.version,
        "companions": linux.companions,
        "replaces": linux.replaces,
        "allowed": request.allow_remove,
        "refused": () if request.allow_server else linux.servers,
        "services": linux.services,
        "preserve": linux.preserve,
        "drain_signal": linux.drain_signal,
        "install_environment": [f"{name}={value}" for name, value in linux.environment.items()],
        "repo_id": fill(linux.repository_id or request.profile.name),
        "repo_url": url,
        "repo_suite": fill(repository.suite),
        "repo_component": fill(repository.component),
        "guess_layout": request.guess_layout,
        "repo_user": login.username if login else None,
        "repo_password": login.password if login else None,
        "gpg_check": request.gpg_check,
        "metadata_check": request.gpg_check and repository.signed_metadata,
        "key_count": len(host.keys),
        # rpm names a key by the end of its fingerprint, and from version 6 by all of it.
        "key_ids": [key.fingerprint[at:].lower() for key in host.keys for at in (-8, 0)],
        "retire_ids": linux.retire.ids,
        "retire_files": linux.retire.files,
        "retire_urls": linux.retire.urls,
        "retire_keep": linux.retire.keep,
        "noop": request.noop,
        "allow_downgrade": request.allow_downgrade,
        "override_holds": request.override_holds,
        "verify_run": request.verify_run,
        "lock_timeout": math.ceil(request.lock_timeout),
        "run_timeout": math.ceil(request.run_timeout),
        # A call picks up only the result of an earlier one that asked for the same.
        "request_id": hashlib.sha256(
            f"{linux.package} {request.version} {url}".encode()
        ).hexdigest(),
    }
    for name, value in lines.items():
        _refuse_line_breaks(name, value)
    # $key_1 to $key_N are ASCII-armored, with one key in each.
    keys = {f"key_{number}": key.armored for number, key in enumerate(host.keys, 1)}
    scripts = {"version_command": linux.version_command, "post_install": linux.post_install}
    return {**lines, **keys, **scripts}


def _refuse_line_breaks(name: str, value: Setting) -> None:
    """One would start a new item in a list, or a new setting in a repository's file."""
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, str) and any(character in item for character in "\n\r\0"):
            raise OrchError(
                f"The value of {name} has a line break or NUL in it", kind="orch/upgrade-bad-value"
            )
