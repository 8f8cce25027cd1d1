"""`data_provider` in metadata.json, by which a module of Puppet 4's time says where its data is."""

import json
from pathlib import Path

from orchestrator.errors import InputError, Position
from orchestrator.language.hiera.config import Config, Level


def provided(folder: Path, config: Config | None) -> Config | None:
    """What takes the place of `config`, which is the module's hiera.yaml if it has one."""
    if config and config.version == 5:
        return config
    path = folder / "metadata.json"
    try:
        provider = json.loads(path.read_bytes()).get("data_provider")
    except (OSError, ValueError, AttributeError):
        return config
    position = Position(str(path))
    match provider:
        case None:
            return config
        case "none":
            return None
        case "hiera" if config:
            return config
        case "hiera":
            level = Level("Common", position, "yaml", folder, "data", {}, ("common.yaml",))
        case "function":
            name = f"{folder.name}::data"
            level = Level(
                name,
                position,
                "function",
                folder,
                datadir="",
                options={},
                templates=(),
                function=name,
                has_location=False,
                takes_arguments=False,
            )
        case _:
            raise InputError(
                f"'data_provider' must be hiera, function or none: {provider}", position
            )
    return Config((level,), (), ())
