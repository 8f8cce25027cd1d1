"""The three kinds of source behind one face: which version is meant, and its files."""

import contextlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from orchestrator.project.modules.addresses import shown, without_login
from orchestrator.project.modules.declarations import (
    LATEST,
    Declaration,
    FromForge,
    FromGit,
    FromTarball,
    Source,
)
from orchestrator.project.modules.downloads import Archives, Client
from orchestrator.project.modules.forge import Forge
from orchestrator.project.modules.git import Git
from orchestrator.project.modules.record import Origin
from orchestrator.project.modules.settings import InstallSettings, cache_folder
from orchestrator.project.modules.unpacking import unpack


class Sources:
    def __init__(
        self,
        directory: Path,
        settings: InstallSettings,
        puppetfiles_forge: str | None,
        warn: Callable[[str], object],
    ) -> None:
        self._directory = directory
        self._proxy = settings.proxy
        self._warn = warn
        self._cache = cache_folder()
        # Private modules are kept there.
        self._cache.mkdir(0o700, parents=True, exist_ok=True)
        address, token = settings.choose_forge(puppetfiles_forge)
        self._client = Client(address, settings.forge_proxy, token)
        self.forge = Forge(address, self._client, self._cache, warn)
        self.git = Git(directory, self._cache, settings.proxy)
        self._tarballs: dict[str, Path] = {}

    def close(self) -> None:
        self.git.close()
        self._client.close()

    def identify(self, source: Source) -> Origin:
        """What the source stands for now."""
        if isinstance(source, FromForge):
            exact = None if source.version == LATEST else source.version
            return Origin("forge", source.slug, exact or self.forge.latest(source.slug))
        if isinstance(source, FromGit):
            return Origin("git", shown(source.url), *self.git.resolve(source))
        archive = self._tarball(source)
        self._tarballs[archive.stem] = archive
        return Origin("tarball", shown(source.url), archive.stem)

    def fetch(self, module: Declaration, origin: Origin, folder: Path) -> None:
        """Put the module's files in `folder`, which is new."""
        if isinstance(module.source, FromGit):
            with self.git.tar(module.source.url, origin.version) as file:
                return unpack(file, folder, without_spec=module.without_spec)
        if is_forges := origin.kind == "forge":
            archive = self.forge.archive(origin.address, origin.version)
        else:
            archive = self._tarballs[origin.version]
        with archive.open("rb") as file:
            return unpack(
                file,
                folder,
                without_spec=module.without_spec,
                from_metadata=is_forges,
                on_outward_link=lambda name: self._warn(
                    f"{module.name}: the link {name} leads out of the module, and is left out."
                ),
            )

    def _tarball(self, source: FromTarball) -> Path:
        archives = Archives(self._cache, without_login(source.url))
        if source.sha256 and (cached := archives.find(source.sha256)):
            return cached
        if source.url.startswith(("http://", "https://")):
            with contextlib.closing(Client(source.url, self._proxy)) as client:
                return archives.add(client.pieces(source.url), "sha256", source.sha256)
        with open(os.path.join(self._directory, source.url.removeprefix("file://")), "rb") as file:
            return archives.add(iter(partial(file.read, 1 << 16), b""), "sha256", source.sha256)


def is_settled(source: Source, origin: Origin) -> bool:
    """Whether `origin` is what the source stands for, as far as is known without asking it."""
    if isinstance(source, FromForge):
        is_same = origin.kind == "forge" and origin.address.lower() == source.slug.lower()
        return is_same and source.version in (None, origin.version)
    if origin.address != shown(source.url):
        return False
    if isinstance(source, FromGit):
        is_same = origin.kind == "git" and origin.ref == (source.ref or source.default_ref)
        return is_same and origin.is_fixed and not source.is_branch
    return origin.kind == "tarball" and source.sha256 in (None, origin.version)
