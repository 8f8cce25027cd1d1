"""A source on a web server, which the target fetches itself.

Nothing is stored while comparing. The headers often settle it; if not, the body is hashed as it
passes. A small body is remembered, and a large one is fetched again if it has to be written.
"""

import base64
import contextlib
import email.utils
import http.client
import urllib.error
import urllib.parse
import urllib.request
from typing import Any, Dict, Iterator, Optional

from ...errors import Failure, Unusable, describe
from ...files.diffs import LARGEST_DIFFED
from ...host import Host
from ...provider import Resource
from .found import Found, digest
from .sources import FileSource

_SILENCE_SECONDS = 60
_URL_CHARACTERS = "%/:=&?~+!$,;'@()*[]"


class _Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, req: Any, *details: Any) -> Any:
        old, new = urllib.parse.urlsplit(req.full_url), urllib.parse.urlsplit(details[-1])
        if new.scheme not in ("https", old.scheme):
            raise urllib.error.URLError(f"refusing a redirect from {old.scheme} to {new.scheme}")
        request = super().redirect_request(req, *details)
        if request and old[:2] == new[:2] and req.has_header("Authorization"):
            request.add_unredirected_header("Authorization", req.get_header("Authorization"))
        return request


class Download(FileSource):
    def __init__(self, url: str, resource: Resource, host: Host) -> None:
        self._resource = resource
        self._host = host
        self._url = urllib.parse.urlsplit(url)
        self._site = "{}://{}".format(self._url.scheme, self._url.netloc.rpartition("@")[2])
        # Without the password and the query, which may hold a token.
        self.name = "its source" if "source" in resource.sensitive else self._site + self._url.path
        self._headers: Dict[str, str] = {}
        self._body: Optional[bytes] = None

    def exists(self) -> bool:
        try:
            with self._fetching() as response:
                self._headers = {name.lower(): value for name, value in response.getheaders()}
                self.size = response.length
                if self.size is not None and self.size <= LARGEST_DIFFED:
                    self._body = response.read()
        except _NotFound:
            return False
        except Failure as failure:
            if self._resource.noop and self._host.previewed:
                # The run may be about to start that server, or to trust its certificate.
                raise Unusable(str(failure)) from None
            raise
        return True

    def sha256(self) -> Optional[str]:
        if self._body is not None:
            return digest([self._body])
        return self._headers.get("x-checksum-sha256", "").lower() or None

    def matches(self, found: Found) -> bool:
        if self.size not in (None, found.size):
            return False
        modified = email.utils.parsedate_tz(self._headers.get("last-modified", ""))
        if self._resource.get("checksum") in ("mtime", "ctime") and modified and found.status:
            return email.utils.mktime_tz(modified) <= found.status.st_mtime
        return (self.sha256() or digest(self.chunks())) == digest(found.chunks())

    def chunks(self) -> Iterator[bytes]:
        if self._body is not None:
            yield self._body
            return
        with self._fetching() as response:
            yield from iter(lambda: response.read(1 << 18), b"")
            if response.length:
                raise http.client.IncompleteRead(b"")

    @contextlib.contextmanager
    def _fetching(self) -> Iterator[http.client.HTTPResponse]:
        url = self._url
        rest = url.path + ("?" + url.query if url.query else "")
        request = urllib.request.Request(self._site + urllib.parse.quote(rest, _URL_CHARACTERS))
        request.add_header("User-Agent", "orch")
        if url.username is not None:
            login = urllib.parse.unquote_to_bytes("{}:{}".format(url.username, url.password or ""))
            request.add_unredirected_header(
                "Authorization", "Basic " + base64.b64encode(login).decode()
            )
        cannot = f"cannot fetch {self.name}: "
        try:
            opener = urllib.request.build_opener(_Redirects)
            with opener.open(request, timeout=_SILENCE_SECONDS) as response:
                yield response
        except urllib.error.HTTPError as error:
            error.close()
            kind = _NotFound if error.code in (404, 410) else Failure
            raise kind(f"{cannot}the server answered {error.code} {error.reason}") from None
        except urllib.error.URLError as error:
            reason = error.reason
            raise Failure(
                cannot + (reason if isinstance(reason, str) else describe(reason))
            ) from None
        except http.client.IncompleteRead:
            raise Failure(cannot + "the download was cut short") from None
        except http.client.HTTPException as error:
            raise Failure(cannot + type(error).__name__) from None
        except OSError as error:
            raise Failure(cannot + describe(error)) from None


class _NotFound(Failure):
    pass
