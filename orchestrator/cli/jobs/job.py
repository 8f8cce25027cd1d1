"""From a command's options to its project and targets. Import this late: it loads YAML."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.cli.arguments.options import Format, ProjectOptions, TargetOptions
from orchestrator.cli.jobs.plugins import LocalController
from orchestrator.cli.jobs.rerun import rerun_selector
from orchestrator.cli.output.logs import start_logging
from orchestrator.cli.output.prompts import read_secret
from orchestrator.cli.output.screen import Screen
from orchestrator.errors import InputError, Position
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.loading import load_inventory
from orchestrator.inventory.project import Project, find_project
from orchestrator.inventory.shard import Shard
from orchestrator.inventory.target import Target


@dataclass(frozen=True)
class Setting:
    """The project, with the flags laid over its settings, and the screen to match."""

    project: Project
    screen: Screen

    @property
    def json(self) -> bool:
        return self.project.format == Format.JSON


@dataclass(frozen=True)
class Job(Setting):
    inventory: Inventory
    targets: list[Target]


def open_project(options: ProjectOptions) -> Setting:
    project = find_project(options.project)
    given: dict[str, Any] = {
        name: value
        for name in ("format", "color", "concurrency", "stream")
        if (value := getattr(options, name, None)) is not None
    }
    if options.modulepath is not None:
        folders = [_absolute(part) for part in options.modulepath.split(os.pathsep) if part]
        given["modulepath"] = (*folders, project.directory / ".modules")
    if options.hiera_config is not None:
        given["hiera_config"] = _absolute(options.hiera_config)
        if not given["hiera_config"].is_file():
            raise InputError("--hiera-config names no file", Position(str(options.hiera_config)))
    if options.verbose:
        given["spinner"] = False
    project = dataclasses.replace(project, **given)
    screen = Screen(options.color if project.color else False)
    if options.verbose or options.log_file:
        start_logging(screen, verbose=options.verbose, file=options.log_file)
    for warning in project.warnings:
        screen.warn(warning)
    return Setting(project, screen)


def open_inventory(
    setting: Setting, path: Path | None, flags: dict[str, Any] | None = None
) -> Inventory:
    """The inventory, with plugins that can prompt and run tasks."""
    return load_inventory(setting.project, path, flags, LocalController(setting.project))


def select_targets(
    options: TargetOptions, stray_arguments: Sequence[str] = (), *, default: str | None = None
) -> Job:
    """Load the project and inventory, and select `--targets`, or else `default`.

    `stray_arguments` are positional arguments that the command has no use for. Any is an error.
    """
    selectors = options.targets or ([default] if default else [])
    if options.targets and options.rerun:
        raise InputError("give either --targets or --rerun, not both")
    if not selectors and not options.rerun:
        raise InputError("no targets were given", hint="Name some with --targets, as in -t 'web*'.")
    shard = chosen_shard(options)
    setting = open_project(options)
    inventory = open_inventory(setting, options.inventoryfile, connection_flags(options))
    if options.rerun:
        selectors = [
            rerun_selector(setting.project.directory, inventory, options.rerun, setting.screen.warn)
        ]
    try:
        selection = inventory.select(selectors, stray_arguments, shard)
    except InputError:
        # An ignored key is often why nothing matches.
        for warning in inventory.take_warnings():
            setting.screen.warn(warning)
        raise
    for warning in selection.warnings:
        setting.screen.warn(warning)
    return Job(setting.project, setting.screen, inventory, selection.targets)


def chosen_shard(options: TargetOptions) -> Shard | None:
    return None if options.shard is None else Shard.parse(options.shard)


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def connection_flags(options: TargetOptions) -> dict[str, Any]:
    if options.accept_new_host_keys and options.host_key_check is False:
        raise InputError("--accept-new-host-keys and --no-host-key-check exclude each other")
    return {
        "transport": options.transport,
        "user": options.user,
        "password": _password("password", options.password, options.password_prompt),
        "private-key": options.private_key and str(_absolute(options.private_key)),
        "host-key-check": "accept-new" if options.accept_new_host_keys else options.host_key_check,
        "ssl": options.ssl,
        "ssl-verify": options.ssl_verify,
        "connect-timeout": options.connect_timeout,
        "run-as": options.run_as,
        "sudo-password": _password(
            "sudo-password", options.sudo_password, options.sudo_password_prompt
        ),
        "tty": options.tty,
        "cleanup": options.cleanup,
        "tmpdir": options.tmpdir,
    }


def _password(flag: str, given: str | None, prompt: bool) -> str | None:
    if not prompt:
        return given
    if given is not None:
        raise InputError(f"--{flag} and --{flag}-prompt exclude each other")
    answer = read_secret(f"{flag.replace('-', ' ').capitalize()}: ")
    if answer is None:
        raise InputError(f"--{flag}-prompt got no password from the terminal or stdin")
    return answer
