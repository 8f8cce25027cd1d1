"""A Puppet environment's folder, and what its environment.conf says."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path

from orchestrator.errors import InputError, Position
from orchestrator.textfiles import read_text

DEFAULT_NAME = "production"
ENVIRONMENTS = "environments"
# These tune a server's caches, and change no catalog.
_WITHOUT_EFFECT = ("environment_timeout", "static_catalogs", "rich_data")
_HONOURED = ("modulepath", "manifest", "config_version")
_SETTING = re.compile(r"\s*(\w+)\s*=\s*(.*?)\s*")


@dataclass(frozen=True)
class Environment:
    name: str = DEFAULT_NAME
    folder: Path = Path()
    modulepath: tuple[Path, ...] = ()
    manifest: Path | None = None  # None unless environment.conf names one
    config_version: str | None = None
    # Whether Puppet's rules for an environment apply, and not just Bolt's for a project.
    has_settings: bool = False


def own_environment(project: Path, warnings: list[str]) -> Environment:
    """The project's own folder, which on a Puppet server is one of several environments."""
    is_among_others = project.parent.name == ENVIRONMENTS
    name = project.name if is_among_others else DEFAULT_NAME
    if not os.path.lexists(project / "environment.conf"):
        return Environment(
            name if is_among_others and (project / "manifests").is_dir() else DEFAULT_NAME, project
        )
    return read_environment(
        name, project, project.parent.parent if is_among_others else None, warnings
    )


def read_environment(
    name: str, folder: Path, code_folder: Path | None, warnings: list[str]
) -> Environment:
    """`code_folder` is what holds `environments`, and the modules that all of them share."""
    settings = _read_settings(folder / "environment.conf", warnings)
    variables = {
        "environment": name,
        "basemodulepath": str(code_folder / "modules") if code_folder else "",
        "codedir": str(code_folder) if code_folder else None,
        "environmentpath": str(code_folder / ENVIRONMENTS) if code_folder else None,
    }

    def paths(key: str, default: str) -> list[Path]:
        text, position = settings.get(key, (default, None))
        found: list[Path] = []
        for part in text.split(os.pathsep):
            # Without a server's folders around it, this is the environment's own.
            part = re.sub(r"^\$\{?environmentpath\}?/\$\{?environment\b\}?/?", "./", part.strip())
            named = {each: variables.get(each) for each in re.findall(r"\$\{?(\w+)", part)}
            if unknown := [each for each, value in named.items() if value is None]:
                warnings.append(
                    f"{position}: '{part}' is left out, since there is no ${unknown[0]} here."
                )
            elif part := re.sub(r"\$\{?(\w+)\}?", lambda match: variables[match[1]] or "", part):
                is_pattern = glob.has_magic(part)
                matches = sorted(glob.glob(part, root_dir=folder)) if is_pattern else [part]
                found += (Path(os.path.normpath(folder / each)) for each in matches)
        return found

    return Environment(
        name,
        folder,
        tuple(paths("modulepath", "modules:$basemodulepath")),
        next(iter(paths("manifest", "")), None),
        settings["config_version"][0] if "config_version" in settings else None,
        has_settings=True,
    )


def _read_settings(path: Path, warnings: list[str]) -> dict[str, tuple[str, Position]]:
    settings = {}
    is_main = True
    lines = read_text(path).splitlines() if os.path.lexists(path) else []
    for number, line in enumerate(lines, 1):
        position = Position(str(path), number)
        if section := re.fullmatch(r"\s*\[(\w+)\]\s*", line):
            is_main = section[1] == "main"
            if not is_main:
                warnings.append(f"{position}: a section is ignored here, as by Puppet.")
        elif setting := _SETTING.fullmatch(line):
            key, value = setting[1], re.sub(r"""^["']|["']$""", "", setting[2])
            if is_main and key in _HONOURED:
                settings[key] = value, position
            elif is_main and key not in _WITHOUT_EFFECT:
                warnings.append(f"{position}: the setting '{key}' is ignored.")
        elif line.strip() and not line.lstrip().startswith("#"):
            raise InputError("this line is not of the form NAME = VALUE", position)
    return settings
