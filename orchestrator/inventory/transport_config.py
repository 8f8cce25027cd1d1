"""How to reach one target: its URI, `config` maps and flags, folded into checked options."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from orchestrator.errors import InputError, Position
from orchestrator.mappings import deep_merge
from orchestrator.project.references import holds_plugin_value, is_reference
from orchestrator.project.shapes import map_at, text_at
from orchestrator.uri import Uri
from orchestrator.yamlfiles import YamlMap, expect_text, plain
from transports.options import PATH_KEYS, OptionError, Options, is_system
from transports.parsing import parse_options
from transports.table import BOLT_TRANSPORTS, DEFAULT_TRANSPORT, TRANSPORTS

if TYPE_CHECKING:
    from orchestrator.inventory.plugins.resolver import Resolver

_OPTION_KEYS = {
    name: {field.encode_name for field in msgspec.structs.fields(transport.options)}
    for name, transport in TRANSPORTS.items()
}
_TEXT_KEYS = ("host", "user", "run-as")


class UnusableTargetError(InputError):
    """The target is valid in Bolt's format, but orch has no way to connect to it."""

    kind = "orch/unusable-target"


class NoHostError(UnusableTargetError):
    def __init__(self, name: str, transport: str, position: Position | None = None) -> None:
        hint = f"A name is never used as the host. Add 'uri' or 'config.{transport}.host'."
        super().__init__(f"the target '{name}' has no host", position, hint=hint)


class ConfigValue(NamedTuple):
    value: Any
    position: Position | None
    from_flag: bool = False
    from_plugin: bool = False
    is_secret: bool = False


class TransportConfig(NamedTuple):
    transport: ConfigValue
    settings: dict[str, ConfigValue]
    # Each flag that had no effect, with the reason.
    lost_flags: list[tuple[str, str]]

    def values(self) -> dict[str, Any]:
        return {key: setting.value for key, setting in self.settings.items()}


def fold_config(
    name: str,
    uri: Uri | None,
    *,
    entries: Sequence[YamlMap],
    groups: Sequence[YamlMap],
    flags: Mapping[str, Any],
    defaults: Sequence[YamlMap],
    plugins: "Resolver",
) -> TransportConfig:
    """Each sequence holds `config` maps, strongest first."""
    transport = (
        (ConfigValue(uri.scheme, uri.position) if uri and uri.scheme else None)
        or _first_transport(entries, plugins)
        or (ConfigValue("local", None) if name == "localhost" else None)
        or _first_transport(groups, plugins)
        or (
            ConfigValue(flags["transport"], Position("--transport"))
            if "transport" in flags
            else None
        )
        or _first_transport(defaults, plugins)
        or ConfigValue(DEFAULT_TRANSPORT, None)
    )
    chosen = transport.value
    applicable = _OPTION_KEYS.get(chosen, set())
    given = {key: value for key, value in flags.items() if key in applicable}
    unapplied = f"the {chosen} transport has no such option"
    # `--run-as root` on a mixed fleet is meant for the other hosts.
    if chosen == "winrm" and not is_system(str(given.get("run-as", "SYSTEM"))):
        del given["run-as"]
        unapplied = "on Windows orch can become only SYSTEM"

    from_uri: dict[str, ConfigValue] = {}
    if uri is not None and (chosen not in TRANSPORTS or TRANSPORTS[chosen].is_remote):
        parts = {"host": uri.host, "port": uri.port, "user": uri.user, "password": uri.password}
        from_uri = {
            key: ConfigValue(value, uri.position)
            for key, value in parts.items()
            if value is not None
        }
    decided = set(from_uri)
    _resolve_undecided([*entries, *groups], chosen, decided, plugins)
    _resolve_undecided(defaults, chosen, decided | given.keys(), plugins)

    settings: dict[str, ConfigValue] = {}
    _overlay(settings, defaults, chosen)
    settings |= {
        key: ConfigValue(value, Position(f"--{key}"), True) for key, value in given.items()
    }
    _overlay(settings, [*entries, *groups], chosen)
    settings |= from_uri

    lost = [
        (key, _overridden_by(settings[key]))
        for key, value in given.items()
        if settings[key].value != value
    ]
    if flags.get("transport", chosen) != chosen:
        lost.append(("transport", _overridden_by(transport)))
    # Other flags belong to one transport by their nature; these say who does the work.
    lost += [(key, unapplied) for key in ("run-as", "user") if key in flags and key not in given]
    return TransportConfig(transport, settings, lost)


def check_options(
    name: str,
    position: Position | None,
    config: TransportConfig,
    project_directory: Path,
    *,
    needs_host: bool = True,
) -> Options:
    transport = config.transport.value
    try:
        options = parse_options(transport, config.values())
    except OptionError as error:
        if transport in TRANSPORTS:
            setting = config.settings.get(error.key or "")
            where = setting.position if setting else position
            raise InputError(f"{error} (target '{name}')", where) from None
        kind = UnusableTargetError if transport in BOLT_TRANSPORTS else InputError
        raise kind(f"{error} (target '{name}')", config.transport.position) from None
    if needs_host and TRANSPORTS[transport].is_remote and "host" not in config.settings:
        raise NoHostError(name, transport, position)
    for key in PATH_KEYS:
        setting = config.settings.get(key)
        if setting is not None and isinstance(setting.value, str):
            base = os.getcwd() if setting.from_flag else project_directory
            path = os.path.join(base, os.path.expanduser(setting.value))
            options = msgspec.structs.replace(options, **{key.replace("-", "_"): path})
    return options


def _first_transport(configs: Sequence[YamlMap], plugins: "Resolver") -> ConfigValue | None:
    for config in configs:
        plugins.open(config, "transport")
        if transport := text_at(config, "transport"):
            return ConfigValue(transport, config.sources["transport"].position)
    return None


def _resolve_undecided(
    configs: Sequence[YamlMap], transport: str, decided: set[str], plugins: "Resolver"
) -> None:
    """Run no plugin for an option that something stronger sets: it might ask for a password."""
    for config in configs:
        section = plugins.open(config, transport)
        for key in section if isinstance(section, YamlMap) else ():
            if key not in decided and not isinstance(plugins.settle(section, key), dict | None):
                decided.add(key)


def _overlay(settings: dict[str, ConfigValue], configs: Sequence[YamlMap], transport: str) -> None:
    for config in reversed(configs):
        if transport not in config:
            continue
        section = map_at(config, transport)
        for key, value in section.items():
            if value is None or is_reference(value):
                continue
            from_plugin = holds_plugin_value(value, section.sources[key])
            is_secret = holds_plugin_value(value, section.sources[key], secret=True)
            if isinstance(value, dict | list):
                is_secret |= key in settings and settings[key].is_secret
                from_plugin |= key in settings and settings[key].from_plugin
                value = deep_merge(settings[key].value if key in settings else None, plain(value))
            elif key in _TEXT_KEYS:
                expect_text(value, section.sources[key], f"'{key}'")
            settings[key] = ConfigValue(
                value, section.key_sources[key].position, False, from_plugin, is_secret
            )


def _overridden_by(setting: ConfigValue) -> str:
    if setting.position is None:
        return "the target's name or URI overrides it"
    return f"{setting.position} overrides it"
