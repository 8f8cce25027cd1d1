"""The plugin `vault`: a secret from the key/value store of HashiCorp Vault."""

import os
import re
from typing import Any
from urllib.parse import quote, urlsplit

from orchestrator.errors import suggest
from orchestrator.inventory.plugins.call import Call
from orchestrator.secrecy import Secrets

_AUTH_KEYS = {"token": ("token",), "userpass": ("user", "pass")}
_SECONDS_TO_ANSWER = 60


def vault(call: Call) -> Any:
    call.accept("server_url", "cacert", "auth", "path", "field", "version")
    path, field = call.required("path", str).strip("/"), call.optional("field", str)
    version = call.optional("version", int, 1)
    if version not in (1, 2):
        raise call.error("needs 1 or 2 as 'version'")
    server = _Server(call)
    server.log_in()
    mount, _, rest = path.partition("/")
    if version == 2:
        data = server.ask(f"{mount}/data/{rest}", "data", "data")
    else:
        data = server.ask(path, "data")
    if field is None:
        return data
    if not isinstance(data, dict) or data.get(field) is None:
        hint = suggest(field, data) if isinstance(data, dict) else None
        raise call.error(f"finds no field '{field}' in {path}", hint)
    return data[field]


class _Server:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._url = _server_url(call)
        cacert = call.optional("cacert", str) or os.environ.get("VAULT_CACERT")
        self._cacert = call.project.directory / os.path.expanduser(cacert) if cacert else None
        self._headers = {"Accept": "application/json"}
        self._credentials = Secrets()
        call.need_controller()  # Without one, nothing is contacted.

    def log_in(self) -> None:
        auth = _auth(self._call)
        if auth is None:
            return  # A Vault agent adds the token itself.
        if auth["method"] == "userpass":
            self._credentials.add(auth["pass"])
            path, body = f"auth/userpass/login/{auth['user']}", {"password": auth["pass"]}
            token = str(self.ask(path, "auth", "client_token", body=body))
        else:
            token = auth["token"].strip()
        if not re.fullmatch(r"[ -~]+", token):
            raise self._call.error("has a token that is empty, or has a character that none has")
        self._credentials.add(token)
        self._headers["X-Vault-Token"] = token

    def ask(self, path: str, *keys: str, body: dict[str, str] | None = None) -> Any:
        """What `keys` lead to in the answer."""
        response = self._send(f"{self._url}/v1/{quote(path, safe='/?=&%@:')}", body)
        try:
            document = response.json()
        except (ValueError, RecursionError):
            document = None
        if response.status_code != 200:
            errors = document.get("errors") if isinstance(document, dict) else None
            said = " ".join("; ".join(map(str, errors)).split()) if isinstance(errors, list) else ""
            status = f"{response.status_code} {response.reason}"
            problem = f"got {status} for {path} from {self._url}" + (f": {said}" if said else "")
            hint = "Is the path right, and 'version'?" if response.status_code == 404 else None
            raise self._call.error(self._credentials.text(problem), hint)
        for key in keys:
            if not isinstance(document, dict) or document.get(key) is None:
                raise self._call.error(f"got no '{key}' in the answer for {path} from {self._url}")
            document = document[key]
        return document

    def _send(self, url: str, body: dict[str, str] | None) -> Any:
        import ssl

        import requests

        paths = ssl.get_default_verify_paths()
        authorities = self._cacert or paths.cafile or paths.capath
        with requests.Session() as session:
            # Neither a proxy, nor .netrc, nor a redirect has a say in where the token goes.
            session.trust_env = False
            try:
                return session.request(
                    "POST" if body else "GET",
                    url,
                    json=body,
                    headers=self._headers,
                    verify=str(authorities) if authorities else True,
                    allow_redirects=False,
                    timeout=_SECONDS_TO_ANSWER,
                )
            except (OSError, ValueError) as error:
                cause = self._credentials.text(_first_cause(error))
                raise self._call.error(f"cannot reach {self._url}: {cause}") from None


def _first_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)


def _server_url(call: Call) -> str:
    url: str | None = call.optional("server_url", str) or os.environ.get("VAULT_ADDR")
    if not url:
        raise call.error("needs the key 'server_url', or the environment variable VAULT_ADDR")
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc:
            return url.rstrip("/")
    except ValueError:
        pass
    raise call.error("needs a URL such as https://vault.example.com:8200 as 'server_url'")


def _auth(call: Call) -> dict[str, str] | None:
    auth: dict[str, Any] | None = call.optional("auth", dict)
    if auth is None:
        token = os.environ.get("VAULT_TOKEN")
        return {"method": "token", "token": token} if token else None
    method = str(auth.get("method"))
    if method not in _AUTH_KEYS:
        named = f", not '{method}'" if "method" in auth else ""
        raise call.error(f"needs token or userpass as the 'method' in 'auth'{named}")
    wanted = _AUTH_KEYS[method]
    if auth.keys() != {"method", *wanted} or not all(isinstance(auth[key], str) for key in wanted):
        listed = " and ".join(f"'{key}'" for key in wanted)
        raise call.error(f"needs just {listed}, as text, beside 'method: {method}' in 'auth'")
    return auth
