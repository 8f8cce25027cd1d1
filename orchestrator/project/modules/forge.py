"""A Forge, through version 3 of its API."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import msgspec

from orchestrator.project.modules.addresses import origin_of, shown, without_login
from orchestrator.project.modules.declarations import ModuleError
from orchestrator.project.modules.downloads import Archives, Client, NotFoundError
from orchestrator.project.modules.puppetfile import VERSION

_Answer = TypeVar("_Answer")
# Most of an answer's size.
_BRIEFLY = "exclude_fields=readme,changelog,license,reference,tasks,plans"


class _Summary(msgspec.Struct):
    deprecated_at: str | None = None


class Release(msgspec.Struct):
    version: str = ""
    metadata: dict[str, Any] | None = None
    module: _Summary | None = None
    deleted_at: str | None = None
    file_uri: str | None = None
    file_sha256: str | None = None
    file_md5: str | None = None


class _Module(msgspec.Struct):
    current_release: Release | None = None


class _Pagination(msgspec.Struct):
    next: str | None = None


class _Page(msgspec.Struct):
    results: list[Release]
    pagination: _Pagination | None = None


class Forge:
    def __init__(
        self, address: str, client: Client, cache: Path, warn: Callable[[str], object]
    ) -> None:
        self._address = without_login(address)
        self._client = client
        self._cache = cache
        self._warn = warn

    def latest(self, slug: str) -> str:
        try:
            release = self._ask(f"/v3/modules/{slug}?{_BRIEFLY}", _Module).current_release
        except NotFoundError:
            release = None
        if not release or not VERSION.fullmatch(release.version):
            raise ModuleError(f"the Forge at {self._address} has no module {slug}")
        return release.version

    def releases(self, slug: str) -> list[Release]:
        """None at all if there is no such module."""
        releases: list[Release] = []
        seen = set()
        link: str | None = f"/v3/releases?module={slug}&limit=100&{_BRIEFLY}"
        while link and link not in seen:
            seen.add(link)
            try:
                page = self._ask(link, _Page)
            except NotFoundError:
                if releases:
                    raise
                break
            releases += page.results
            link = page.pagination.next if page.results and page.pagination else None
        return [r for r in releases if VERSION.fullmatch(r.version) and not r.deleted_at]

    def archive(self, slug: str, version: str) -> Path:
        archives = Archives(self._cache, self._address, slug.lower(), version)
        if cached := archives.find():
            return cached
        try:
            release = self._ask(f"/v3/releases/{slug}-{quote(version)}?{_BRIEFLY}", Release)
        except NotFoundError:
            raise ModuleError(f"the Forge at {self._address} has no {slug} {version}") from None
        if release.module and release.module.deprecated_at:
            self._warn(f"The Forge marks {slug} as deprecated.")
        checksum = release.file_sha256 or release.file_md5
        if not (release.file_uri and checksum):
            raise ModuleError(f"the Forge gives no file, or no checksum, for {slug} {version}")
        pieces = self._client.pieces(self._url(release.file_uri))
        return archives.add(pieces, "sha256" if release.file_sha256 else "md5", checksum)

    def _ask(self, link: str, answer: type[_Answer]) -> _Answer:
        url = self._url(link)
        try:
            return msgspec.convert(self._client.json(url), answer)
        except msgspec.ValidationError as error:
            raise ModuleError(f"{shown(url)} does not answer as a Forge does: {error}") from None

    def _url(self, link: str) -> str:
        """A Forge under a path gives its links with that path or without it."""
        if link.startswith(("http://", "https://")):
            return link
        prefix = urlsplit(self._address).path
        if prefix and link.startswith(f"{prefix}/"):
            return origin_of(self._address) + link
        return f"{self._address}/{link.lstrip('/')}"
