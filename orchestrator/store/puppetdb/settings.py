"""Bolt's `puppetdb` and `puppetdb-instances` settings."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from orchestrator.errors import InputError, Position, suggest
from orchestrator.project.settings import Project
from orchestrator.project.shapes import as_map, map_at, text_at, texts_at
from orchestrator.yamlfiles import YamlMap, read_yaml

# Where the PuppetDB command line keeps its settings. Bolt reads the first that exists.
_CLIENT_TOOLS = (
    "~/.puppetlabs/client-tools/puppetdb.conf",
    "/etc/puppetlabs/client-tools/puppetdb.conf",
)
_DEFAULT_TOKEN = "~/.puppetlabs/token"
_FILES = ("cacert", "cert", "key", "token")
_KEYS = ("server_urls", *_FILES, "connect_timeout", "read_timeout", "headers")
_DEFAULT_SECONDS = 60

# Gives a member of a map, with plugins' answers in the place of their references.
Settle = Callable[[YamlMap, str], Any]


@dataclass(frozen=True)
class Instance:
    urls: tuple[str, ...]
    cacert: Path | None
    cert: Path | None
    key: Path | None
    token: Path | None
    connect_timeout: int
    read_timeout: int
    headers: dict[str, str] = field(repr=False)


def find_instance(project: Project, name: str | None, settle: Settle) -> Instance | None:
    """The one of that name, or else the default one. None if the store is to answer."""
    layers = _default_layers(project, settle) if name is None else _named(project, name, settle)
    given = [layer for layer in layers if layer]
    if not given:
        return None
    settings = YamlMap(given[0].position)
    for layer in reversed(given):
        for key in layer:
            if key not in _KEYS:
                hint = suggest(str(key), _KEYS) or f"Its keys: {', '.join(_KEYS)}."
                position = layer.key_sources[key].position
                raise InputError(f"a PuppetDB has no setting '{key}'", position, hint=hint)
            settings.put_from(layer, key)
    return _instance(settings, project.directory)


def _section(parent: YamlMap, key: str, settle: Settle) -> YamlMap:
    if key in parent:
        settle(parent, key)
    return map_at(parent, key)


def _default_layers(project: Project, settle: Settle) -> list[YamlMap]:
    layers = [_section(file, "puppetdb", settle) for file in (*project.files, *project.plugins)]
    for path in (Path(os.path.expanduser(each)) for each in _CLIENT_TOOLS):
        if os.path.isfile(path):
            tools = map_at(as_map(read_yaml(path), Position(str(path)), "this"), "puppetdb")
            for key in tools.keys() - _KEYS:
                del tools[key]
            return [*layers, tools]
    return layers


def _named(project: Project, name: str, settle: Settle) -> list[YamlMap]:
    tables = [_section(file, "puppetdb-instances", settle) for file in project.files]
    layers = [map_at(table, name) for table in tables]
    if not any(layers):
        hint = suggest(name, [str(key) for table in tables for key in table])
        problem = f"'puppetdb-instances' has no PuppetDB named '{name}'"
        raise InputError(problem, hint=hint, kind="bolt/puppetdb-error")
    return layers


def _instance(settings: YamlMap, folder: Path) -> Instance:
    def wrong(key: str, problem: str) -> InputError:
        position = settings.sources[key].position if key in settings else settings.position
        return InputError(f"PuppetDB's '{key}' {problem}", position, kind="bolt/puppetdb-error")

    is_one = isinstance(settings.get("server_urls"), str)
    texts = [settings["server_urls"]] if is_one else texts_at(settings, "server_urls")
    urls = tuple(filter(None, map(_url, texts)))
    if not urls or len(urls) < len(texts):
        raise wrong("server_urls", "must list URLs such as https://puppetdb.example.com:8081")
    files: dict[str, Path | None] = dict.fromkeys(_FILES)
    for key in _FILES:
        if settings.get(key) is not None and (text := text_at(settings, key)):
            files[key] = path = folder / os.path.expanduser(text)
            if not os.path.isfile(path):  # It is not shown: this may be the token itself.
                raise wrong(key, "must name a file that exists")
    if bool(files["cert"]) != bool(files["key"]):
        raise wrong("cert" if files["cert"] else "key", "needs both 'cert' and 'key' to be set")
    usual = Path(os.path.expanduser(_DEFAULT_TOKEN))
    is_private = all(url.startswith("https:") for url in urls)
    if "token" not in settings and is_private and os.path.isfile(usual):
        files["token"] = usual
    seconds = {}
    for key in ("connect_timeout", "read_timeout"):
        seconds[key] = _DEFAULT_SECONDS if settings.get(key) is None else settings[key]
        if type(seconds[key]) is not int or not 0 < seconds[key] < 1 << 31:
            raise wrong(key, "must be a whole number of seconds above 0")
    headers = {str(key): str(value) for key, value in map_at(settings, "headers").items()}
    cacert, cert, key_file, token = files.values()
    return Instance(urls, cacert, cert, key_file, token, **seconds, headers=headers)


def _url(text: str) -> str | None:
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc:
            port = "" if parts.port else ":8081"
            return f"{parts.scheme}://{parts.netloc}{port}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    return None
