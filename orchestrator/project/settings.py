"""A project: where it is, and what bolt-project.yaml and bolt-defaults.yaml say."""

import os
import re
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.globs import Globs, expand
from orchestrator.project.environment_conf import Environment, own_environment
from orchestrator.project.fleet_key import OWN_INVENTORY, FleetKey
from orchestrator.project.references import is_reference
from orchestrator.project.shapes import as_map, map_at, text_at, texts_at, unknown_keys
from orchestrator.yamlfiles import YamlMap, describe, read_yaml
from transports.table import CONFIG_KEYS

SYSTEM_DEFAULTS = Path("/etc/puppetlabs/bolt/bolt-defaults.yaml")
_USER_DEFAULTS = "~/.puppetlabs/etc/bolt/bolt-defaults.yaml"
_USER_PROJECT = "~/.puppetlabs/bolt"

_SHARED_KEYS = {
    "plugins",
    "concurrency",
    "compile-concurrency",
    "format",
    "color",
    "spinner",
    "stream",
    "disable-warnings",
    "save-rerun",
    "module-install",
    "puppetdb",
    "puppetdb-instances",
}
_PROJECT_KEYS = _SHARED_KEYS | {"name", "modulepath", "modules", "hiera-config", "apply-settings"}
_PROJECT_KEYS |= {"tasks", "plans", "orch", "trusted-external-command"}
_ORCH_KEYS = {"assume-no-exports", "optional-facts", "cloud-facts", "ruby-timeout"}
_ORCH_KEYS |= {"puppet-version", "environment", "enc", "settings", "server-facts"}
_ORCH_KEYS |= {"puppetdb-submit"}
_SUBMITTED = ("facts", "catalogs", "reports")
_DEFAULTS_KEYS = _SHARED_KEYS | {"inventory-config"}
_UNSUPPORTED_KEYS = {
    *("analytics", "future", "log", "policies"),
    *("plugin-cache", "plugin-hooks", "rerunfile"),
}
_EVERYTHING = Globs(["*"])
_UNSUPPORTED_APPLY_KEYS = {"evaltrace", "log_level", "trace"}


@dataclass(frozen=True)
class Project:
    directory: Path
    # Search order, ending with the project's .modules. Folders need not exist.
    modulepath: tuple[Path, ...]
    # Need not exist, unless it was configured.
    hiera_config: Path
    # With a name, the project's directory is itself a module of that name.
    name: str | None = None
    # None where no file sets it.
    concurrency: int | None = None
    compile_concurrency: int | None = None
    format: str = "human"
    color: bool = True
    spinner: bool = True
    stream: bool = False
    show_diff: bool = False
    save_rerun: bool = True
    # Which names `task show` and `plan show` list. Any can be run.
    listed_tasks: Globs = _EVERYTHING
    listed_plans: Globs = _EVERYTHING
    # The resource types that no other host exports, in lower case; "*" stands for all.
    not_exported: frozenset[str] = frozenset()
    # Shell patterns for the external facts whose failure does not stop a run.
    optional_facts: tuple[str, ...] = ()
    cloud_facts: bool = False
    ruby_timeout: float | None = None
    # The Puppet environment that `modulepath` and `hiera_config` belong to.
    environment: Environment = field(default_factory=Environment)
    # Where the user has named them, these hold for every environment.
    fixed_modulepath: bool = False
    fixed_hiera_config: bool = False
    default_environment: str | None = None
    puppet_version: int = 8
    # Programs, as a command line and as a path, that say more of a host than the inventory does.
    enc: str | None = None
    trusted_external_command: Path | None = None
    # In place of orch's own values for `$settings::` and `$server_facts`.
    puppet_settings: tuple[tuple[str, Any], ...] = ()
    server_facts: tuple[tuple[str, Any], ...] = ()
    # From bolt-defaults.yaml: the user's, then the system's.
    inventory_config: tuple[YamlMap, ...] = field(default=(), repr=False)
    # Each file's `plugins`, strongest first. Like the above, they may hold references.
    plugins: tuple[YamlMap, ...] = field(default=(), repr=False)
    # The settings that hold `module-install`, which may be a reference too.
    module_install: YamlMap | None = field(default=None, repr=False)
    # The files of settings, strongest first, for what is read from them only when it is needed.
    files: tuple[YamlMap, ...] = field(default=(), repr=False)
    # Which of `facts`, `catalogs` and `reports` go to a real PuppetDB.
    puppetdb_submit: frozenset[str] = frozenset()
    warnings: tuple[str, ...] = ()
    # The inventory in use, as the store knows it.
    inventory_name: str = OWN_INVENTORY

    @property
    def fleet(self) -> FleetKey:
        return FleetKey(self.directory, self.inventory_name)


def find_project(directory: Path | None = None) -> Project:
    """`$BOLT_PROJECT`, else `directory` (from `--project`), else the nearest one above the cwd."""
    warnings: list[str] = []
    if from_environment := os.environ.get("BOLT_PROJECT"):
        found = _existing(from_environment, "$BOLT_PROJECT")
        if directory is not None and os.path.abspath(directory) != str(found):
            warnings.append(f"--project has no effect, since $BOLT_PROJECT names {found}.")
        return read_project(found, warnings)
    if directory is None:
        found = _discover(warnings)
    else:
        found = _existing(str(directory), "--project")
        if os.path.isdir(found / "Boltdir"):
            found /= "Boltdir"
    if _world_writable(found):
        raise InputError(
            f"anyone can write to the project directory {found}, and so choose what orch runs",
            hint="Remove that right with chmod o-w, or name the directory in $BOLT_PROJECT.",
        )
    return read_project(found, warnings)


def _resolve(base: Path, path: str) -> Path:
    return base / os.path.expanduser(path)


def _existing(path: str, origin: str) -> Path:
    directory = Path(os.path.abspath(os.path.expanduser(path)))
    if not os.path.isdir(directory):
        raise InputError(f"{origin} names {directory}, which is not a directory")
    return directory


def _world_writable(directory: Path) -> bool:
    return os.path.isdir(directory) and bool(directory.stat().st_mode & stat.S_IWOTH)


def _discover(warnings: list[str]) -> Path:
    try:
        here = Path.cwd()
    except FileNotFoundError:
        raise InputError("the current directory no longer exists") from None
    for directory in (here, *here.parents):
        if os.path.isdir(directory / "Boltdir"):
            return directory / "Boltdir"
        if os.path.isfile(directory / "bolt-project.yaml"):
            return directory
    for directory in (here, *here.parents):
        # A module may have a Puppetfile for its own tests.
        has_modules = (directory / "Puppetfile").is_file() and not (
            directory / "metadata.json"
        ).exists()
        if (has_modules or (directory / "environment.conf").is_file()) and not _world_writable(
            directory
        ):
            return directory
    users = _resolve(here, _USER_PROJECT)
    if not os.path.isdir(users) and not _world_writable(here):
        return here
    if here != users and os.path.exists(here / "inventory.yaml"):
        reason = (
            "anyone can write to it" if _world_writable(here) else "it has no bolt-project.yaml"
        )
        warnings.append(f"The project is {users}, not the current directory: {reason}.")
    return users


def read_project(directory: Path, warnings: list[str]) -> Project:
    own = _read_settings(directory / "bolt-project.yaml")
    defaults = [
        _read_settings(_resolve(directory, _USER_DEFAULTS)),
        _read_settings(SYSTEM_DEFAULTS),
    ]
    settings = YamlMap(own.position)
    for file in reversed([own, *defaults]):
        for key in _SHARED_KEYS:
            if file.get(key) is not None:
                settings.put_from(file, key)
    apply_settings = map_at(own, "apply-settings")
    orch_settings = map_at(own, "orch")
    inventory_config = tuple(_inventory_config(file) for file in defaults)
    environment = own_environment(directory, warnings)
    listed = _modulepath(own, directory)
    if environment.has_settings:  # Those of bolt-project.yaml go first, if it names any.
        first = listed[:-1] if own.get("modulepath") is not None else ()
        modulepath = tuple(dict.fromkeys([*first, *environment.modulepath, listed[-1]]))
    else:
        modulepath = listed
    external = text_at(own, "trusted-external-command")

    checks = [
        (own, _PROJECT_KEYS, _UNSUPPORTED_KEYS),
        (apply_settings, {"show_diff"}, _UNSUPPORTED_APPLY_KEYS),
        (orch_settings, _ORCH_KEYS, set()),
        *((file, _DEFAULTS_KEYS, _UNSUPPORTED_KEYS) for file in defaults),
    ]
    quiet = "unsupported_settings" in texts_at(settings, "disable-warnings")
    for file, honoured, unsupported in checks:
        warnings += _unused_keys(file, honoured, unsupported, quiet)
    for config in inventory_config:
        if not is_reference(config):
            warnings += unknown_keys(config, CONFIG_KEYS, "in 'inventory-config'")

    return Project(
        directory=directory,
        modulepath=modulepath,
        hiera_config=_hiera_config(own, directory),
        name=_name(own),
        concurrency=_count(settings, "concurrency"),
        compile_concurrency=_count(settings, "compile-concurrency"),
        format=_format(settings, warnings),
        color=_switch(settings, "color", True),
        spinner=_switch(settings, "spinner", True),
        stream=_switch(settings, "stream", False),
        save_rerun=_switch(settings, "save-rerun", True),
        show_diff=_switch(apply_settings, "show_diff", False),
        listed_tasks=_listed(own, "tasks"),
        listed_plans=_listed(own, "plans"),
        not_exported=_not_exported(orch_settings),
        optional_facts=tuple(texts_at(orch_settings, "optional-facts")),
        cloud_facts=_switch(orch_settings, "cloud-facts", False),
        ruby_timeout=_count(orch_settings, "ruby-timeout"),
        environment=environment,
        default_environment=text_at(orch_settings, "environment"),
        puppet_version=_puppet_version(orch_settings),
        enc=text_at(orch_settings, "enc"),
        trusted_external_command=_resolve(directory, external) if external else None,
        puppet_settings=_scalars(orch_settings, "settings"),
        server_facts=_scalars(orch_settings, "server-facts"),
        inventory_config=inventory_config,
        plugins=tuple(map_at(file, "plugins") for file in (own, *defaults)),
        module_install=settings,
        files=(own, *defaults),
        puppetdb_submit=_submitted(orch_settings),
        warnings=tuple(warnings),
    )


def _read_settings(path: Path) -> YamlMap:
    return as_map(read_yaml(path) if os.path.lexists(path) else None, Position(str(path)), "this")


def _inventory_config(defaults: YamlMap) -> YamlMap:
    config = defaults.get("inventory-config")
    return config if is_reference(config) else map_at(defaults, "inventory-config")


def _unused_keys(
    file: YamlMap, honoured: set[str], unsupported: set[str], quiet: bool
) -> list[str]:
    warnings = []
    rest = YamlMap(file.position)
    for key in file:
        if key in CONFIG_KEYS:
            warnings.append(
                f"{file.key_sources[key].position}: '{key}' is ignored here. Move it under "
                "'config' in the inventory, or 'inventory-config' in bolt-defaults.yaml."
            )
        else:
            rest.put_from(file, key)
    warnings += unknown_keys(rest, honoured | unsupported, "in these settings")
    # One that is switched off or empty asks for what orch does anyway.
    if not quiet and (asked := [key for key in file if key in unsupported and file[key]]):
        warnings.append(
            f"{file.key_sources[asked[0]].position}: orch does not support, and ignores: "
            f"{', '.join(asked)}. To hide this, add unsupported_settings to 'disable-warnings'."
        )
    return warnings


def _wrong(settings: YamlMap, key: str, expected: str) -> InputError:
    source = settings.sources[key]
    found = repr(source.text) if source.text else describe(settings[key])
    quoted = " in quotes" if source.style in ("'", '"') else ""
    return InputError(f"'{key}' must be {expected}, not {found}{quoted}", source.position)


def _switch(settings: YamlMap, key: str, default: bool) -> bool:
    value = settings.get(key)
    if value is not None and not isinstance(value, bool):
        raise _wrong(settings, key, "true or false")
    return default if value is None else value


def _not_exported(settings: YamlMap) -> frozenset[str]:
    key = "assume-no-exports"
    if isinstance(settings.get(key), bool):
        return frozenset("*" if settings[key] else "")
    return frozenset(name.removeprefix("::").lower() for name in texts_at(settings, key))


def _submitted(settings: YamlMap) -> frozenset[str]:
    key = "puppetdb-submit"
    if isinstance(settings.get(key), bool):
        return frozenset(_SUBMITTED if settings[key] else ())
    if not (named := frozenset(texts_at(settings, key))).issubset(_SUBMITTED):
        raise _wrong(settings, key, "true, or a list of facts, catalogs and reports")
    return named


def _count(settings: YamlMap, key: str) -> int | None:
    value = settings.get(key)
    if value is None or (type(value) is int and value > 0):
        return value
    raise _wrong(settings, key, "a whole number above 0")


def _puppet_version(settings: YamlMap) -> int:
    version = settings.get("puppet-version")
    if version not in (None, 7, 8, "7", "8"):
        raise _wrong(settings, "puppet-version", "7 or 8")
    return int(version or 8)


def _scalars(settings: YamlMap, key: str) -> tuple[tuple[str, Any], ...]:
    given = map_at(settings, key)
    for name, value in given.items():
        if not isinstance(value, str | int | float):
            raise _wrong(given, name, "a string, a number, true or false")
    return tuple((str(name), value) for name, value in given.items())


def _format(settings: YamlMap, warnings: list[str]) -> str:
    value = text_at(settings, "format") or "human"
    if value == "rainbow":
        warnings.append(f"{settings.sources['format'].position}: 'rainbow' is shown as 'human'.")
        return "human"
    if value not in ("human", "json"):
        raise _wrong(settings, "format", "human or json")
    return value


def _name(own: YamlMap) -> str | None:
    name = text_at(own, "name")
    if name is not None and not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise _wrong(own, "name", "lowercase letters, digits and underscores, a letter first")
    return name


def _listed(own: YamlMap, key: str) -> Globs:
    if own.get(key) is None:
        return _EVERYTHING
    position = own.sources[key].position
    return Globs([glob for word in texts_at(own, key) for glob in expand(word, position)])


def _modulepath(own: YamlMap, directory: Path) -> tuple[Path, ...]:
    value = own.get("modulepath")
    if value is None:
        entries = ["modules"]
    else:
        entries = value.split(os.pathsep) if isinstance(value, str) else texts_at(own, "modulepath")
    folders = [_resolve(directory, entry) for entry in entries if entry]
    return tuple(dict.fromkeys([*folders, directory / ".modules"]))


def _hiera_config(own: YamlMap, directory: Path) -> Path:
    configured = text_at(own, "hiera-config")
    path = _resolve(directory, configured or "hiera.yaml")
    if configured and not os.path.isfile(path):
        raise InputError(
            f"'hiera-config' names {path}, which is not a file",
            own.sources["hiera-config"].position,
        )
    return path
