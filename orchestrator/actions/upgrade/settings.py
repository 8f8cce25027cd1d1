"""An upgrade's settings: flags and the environment, under a target's `upgrade_*` variables."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from orchestrator.actions.upgrade import values
from orchestrator.actions.upgrade.profile_files import find_profile
from orchestrator.errors import InputError, Position, suggest
from orchestrator.inventory.target import Target

# Checked and hashable, by the name in `_PARSERS`. A file on the controller is a Path.
Settings = dict[str, Any]

_PREFIX = "upgrade_"
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "agent": values.parse_text,
    "version": values.parse_version,
    "allow_downgrade": values.parse_switch,
    "verify_run": values.parse_switch,
    "lock_timeout": values.parse_seconds,
    "run_timeout": values.parse_seconds,
    "install_timeout": values.parse_seconds,
    "repo_url": values.parse_url,
    "repo_suite": values.parse_word,
    "repo_component": values.parse_word,
    "repo_username": values.parse_text,
    "repo_password": values.parse_text,
    "gpg_key": values.parse_keys,
    "gpg_check": values.parse_switch,
    "override_holds": values.parse_switch,
    "allow_remove": values.parse_packages,
    "allow_server": values.parse_switch,
    "msi": values.parse_location,
    "sha256": values.parse_sha256,
    "signer": values.parse_text,
    "fallback_msi": values.parse_location,
    "fallback_sha256": values.parse_sha256,
    "install_options": values.parse_properties,
    "account_password": values.parse_text,
}
_FROM_ENVIRONMENT = ("repo_username", "repo_password", "account_password")


def from_flags(flags: Mapping[str, Any], environment: Mapping[str, str]) -> Settings:
    """A flag that was not given is None."""
    given = {**flags, **{name: environment.get(_flag(name)) or None for name in _FROM_ENVIRONMENT}}
    settings = {
        name: _parse(name, value, _flag(name), Path())
        for name, value in given.items()
        if value is not None
    }
    if "gpg_key" in settings and settings.get("gpg_check") is False:
        raise InputError("--gpg-key and --no-gpg-check exclude each other")
    return settings


def for_target(target: Target, flags: Settings, folder: Path) -> tuple[Settings, list[str]]:
    """The settings and warnings. As with connection flags, the inventory wins."""
    own = {}
    for variable, value in target.vars.items():
        name = variable.removeprefix(_PREFIX)
        if name == variable or value is None:
            continue
        origin = f"the variable {variable} of {target.name}"
        position = target.var_positions.get(variable)
        if name in _PARSERS:
            own[name] = _parse(name, value, origin, folder, position)
        elif hint := suggest(name, _PARSERS):
            # Other `upgrade_*` variables may be meant for manifests.
            raise InputError(
                f"{origin} is not a setting of upgrade-agent",
                position,
                hint=hint.replace("'", f"'{_PREFIX}", 1),
            )
    warnings = [
        f"the inventory's {_PREFIX}{name} overrides {_flag(name)}"
        for name, value in own.items()
        if flags.get(name, value) != value
    ]
    weaker = dict(flags)
    # These were meant for a source that the inventory has replaced.
    for source, companion in (("msi", "sha256"), ("fallback_msi", "fallback_sha256")):
        if source in own and flags.get(source, own[source]) != own[source]:
            weaker.pop(companion, None)
    if "gpg_key" in own and "gpg_check" not in own and weaker.pop("gpg_check", True) is False:
        warnings.append(f"the inventory's {_PREFIX}gpg_key overrides --no-gpg-check")
    return weaker | own, warnings


def _flag(name: str) -> str:
    if name in _FROM_ENVIRONMENT:
        return f"ORCH_{name.upper()}"
    return "--install-option" if name == "install_options" else f"--{name.replace('_', '-')}"


def _parse(
    name: str, value: Any, origin: str, folder: Path, position: Position | None = None
) -> Any:
    def locate(text: str) -> str | Path:
        if values.is_url(text):
            return text
        if not (file := folder / Path(text).expanduser()).is_file():
            raise ValueError(f"names {file}, which is not a file")
        return file.absolute()

    try:
        parsed = _PARSERS[name](value)
        if name == "agent":
            return find_profile(parsed, folder)
        if name == "gpg_key":
            return tuple(map(locate, parsed))
        return locate(parsed) if name in ("msi", "fallback_msi") else parsed
    except ValueError as error:
        raise InputError(f"{origin} {error}", position) from None
