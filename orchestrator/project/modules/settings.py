"""Where modules are fetched from and cached: Bolt's `module-install`, and the environment."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from orchestrator.errors import InputError
from orchestrator.project.modules.addresses import shown
from orchestrator.project.shapes import map_at, text_at, unknown_keys
from orchestrator.yamlfiles import YamlMap

PUBLIC_FORGE = "https://forgeapi.puppet.com"


@dataclass(frozen=True, repr=False)
class InstallSettings:
    forge: str | None = None
    token: str | None = None
    forge_proxy: str | None = None
    proxy: str | None = None
    warnings: list[str] = field(default_factory=list)

    def choose_forge(self, from_puppetfile: str | None) -> tuple[str, str | None]:
        """The address, and the token for it. A Puppetfile cannot have the token sent elsewhere."""
        if chosen := os.environ.get("ORCH_FORGE_URL"):
            address = _api_address(chosen)
            is_meant = not self.forge or address == _api_address(self.forge)
        else:
            address = _api_address(self.forge or from_puppetfile or PUBLIC_FORGE)
            is_meant = bool(self.forge) or address == PUBLIC_FORGE
        return address, self.token if is_meant else None


def read_settings(section: YamlMap) -> InstallSettings:
    """`section` is `module-install`, with the plugins' answers in place."""
    forge = map_at(section, "forge")
    token = (text_at(forge, "authorization_token") or "").strip()
    if not (token.isascii() and token.isprintable()):
        position = forge.sources["authorization_token"].position
        raise InputError("'authorization_token' must be one line of ASCII", position)
    warnings = [
        *unknown_keys(section, ("forge", "proxy"), "in 'module-install'"),
        *unknown_keys(forge, ("baseurl", "proxy", "authorization_token"), "in 'forge'"),
    ]
    proxy = text_at(section, "proxy")
    forge_proxy = text_at(forge, "proxy") or proxy
    return InstallSettings(text_at(forge, "baseurl"), token or None, forge_proxy, proxy, warnings)


def cache_folder() -> Path:
    """Format 1: `git` has a bare repository for each address, and `archives` the downloads."""
    chosen = os.environ.get("ORCH_MODULE_CACHE") or platformdirs.user_cache_path("orch")
    return Path(chosen).absolute() / "modules-1"


def _api_address(given: str) -> str:
    address = (given if "://" in given else f"https://{given}").rstrip("/")
    if not re.match(r"https?://[^/]", address):
        raise InputError(f"the Forge's address must be an HTTP or HTTPS one: {shown(given)}")
    # Puppetfiles name the public Forge by its web site, or its maker's former name, often in HTTP.
    public = str(urlsplit(PUBLIC_FORGE).hostname)
    if re.sub(r"api(?=\.)|labs(?=\.)", "", address.partition("://")[2]) == public.replace(
        "api", ""
    ):
        return PUBLIC_FORGE
    return address
