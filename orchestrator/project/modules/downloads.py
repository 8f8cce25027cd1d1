"""HTTP requests, and the cache of archives. An archive's file is named for its SHA-256."""

import contextlib
import hashlib
import json
import os
import ssl
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from orchestrator.project.modules.addresses import login_of, origin_of, shown, without_login
from orchestrator.project.modules.declarations import ModuleError

_TIMEOUTS = (15, 60)
_LARGEST_ANSWER = 64 << 20
_LARGEST_ARCHIVE = 1 << 30


class NotFoundError(ModuleError):
    pass


class Client:
    """For one server. Its login and token go to no other, not even after a redirect."""

    def __init__(self, url: str, proxy: str | None, token: str | None = None) -> None:
        self._origin = origin_of(url)
        self._login = login_of(url)
        self._proxies = {"http": proxy, "https": proxy} if proxy else {}
        self._token = token if not token or " " in token else f"Bearer {token}"
        self._local = threading.local()
        self._sessions: list[Any] = []
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        for session in self._sessions:
            session.close()

    def json(self, url: str) -> Any:
        try:
            return json.loads(b"".join(self.pieces(url, _LARGEST_ANSWER)))
        except (ValueError, RecursionError):
            raise ModuleError(f"{shown(url)} does not answer in JSON, as a Forge does") from None

    def pieces(self, url: str, limit: int = _LARGEST_ARCHIVE) -> Iterator[bytes]:
        import requests

        trusted = ssl.get_default_verify_paths()
        try:
            with self._session().get(
                without_login(url),
                auth=self._authorisation() if origin_of(url) == self._origin else None,
                proxies=dict(self._proxies),
                stream=True,
                timeout=_TIMEOUTS,
                # The system's authorities, which know a company's own, and not certifi's.
                verify=os.environ.get("REQUESTS_CA_BUNDLE") or trusted.cafile or True,
            ) as response:
                if response.status_code != 200:
                    error = NotFoundError if response.status_code in (404, 410) else ModuleError
                    raise error(f"{shown(url)} answers {response.status_code} {response.reason}")
                for piece in response.iter_content(1 << 16):
                    limit -= len(piece)
                    if limit < 0 or self._is_closed:
                        raise ModuleError(f"{shown(url)} sends too much")
                    yield piece
        except (requests.RequestException, ValueError) as error:
            raise ModuleError(shown(f"cannot get {url} ({_first_cause(error)})")) from None

    def _authorisation(self) -> Any:
        def with_token(request: Any) -> Any:
            request.headers["Authorization"] = self._token
            return request

        if self._token:
            return with_token
        return self._login and tuple(part.encode() for part in self._login)

    def _session(self) -> Any:
        from requests import Session
        from requests.adapters import HTTPAdapter
        from urllib3 import Retry

        if not hasattr(self._local, "session"):
            session = self._local.session = Session()
            self._sessions.append(session)
            session.headers["User-Agent"] = "orch"
            retry = Retry(
                2,
                backoff_factor=0.25,
                status_forcelist=(429, 502, 503, 504),
                raise_on_status=False,
                respect_retry_after_header=False,
            )
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
        return self._local.session


def _first_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error)


class Archives:
    def __init__(self, cache: Path, *key: str) -> None:
        """`key` says which archive is meant."""
        self._folder = cache / "archives" / hashlib.sha256(repr(key).encode()).hexdigest()[:32]

    def find(self, sha256: str | None = None) -> Path | None:
        for path in self._folder.glob(f"{sha256 or '*'}.archive"):
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == path.stem:
                    return path
        return None

    def add(self, pieces: Iterable[bytes], algorithm: str, expected: str | None) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        sha256, other = hashlib.sha256(), hashlib.new(algorithm, usedforsecurity=False)
        descriptor, partial = tempfile.mkstemp(dir=self._folder)
        try:
            with open(descriptor, "wb") as file:
                for piece in pieces:
                    file.write(piece)
                    sha256.update(piece)
                    other.update(piece)
            if expected and other.hexdigest() != expected.lower():
                raise ModuleError(
                    f"the archive's {algorithm} is {other.hexdigest()}, and should be {expected}"
                )
            return Path(partial).replace(self._folder / f"{sha256.hexdigest()}.archive")
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(partial)
