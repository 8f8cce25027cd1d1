"""Queries and commands over PuppetDB's HTTP interface."""

import json
import re
import ssl
from collections.abc import Callable
from typing import Any

import requests

from orchestrator.errors import OrchError
from orchestrator.store.puppetdb.settings import Instance


class PuppetDBError(OrchError):
    kind = "bolt/puppetdb-error"


class UnreachableError(PuppetDBError):
    """None of its servers would serve."""


class Client:
    """Safe in any thread."""

    def __init__(self, instance: Instance, warn: Callable[[str], None]) -> None:
        self._instance = instance
        self._warn = warn
        # The one that answered last comes first.
        self._urls = instance.urls
        self._session = requests.Session()
        # Neither a proxy, nor .netrc, nor a redirect has a say in where the token goes.
        self._session.trust_env = False

    def query(self, query: str | list[Any]) -> list[dict[str, Any]]:
        rows = self._post("query/v4", {}, {"query": query})
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise PuppetDBError(f"{self._urls[0]} did not answer as PuppetDB does")
        return rows

    def command(self, name: str, version: int, payload: dict[str, Any]) -> str:
        """Its UUID. PuppetDB has then queued the command, and carries it out later."""
        if not isinstance(certname := payload.get("certname"), str):
            raise PuppetDBError("the payload of a PuppetDB command must have a 'certname'")
        parameters = {"command": name.replace(" ", "_"), "version": version, "certname": certname}
        answer = self._post("cmd/v1", parameters, payload)
        if not isinstance(answer, dict) or "uuid" not in answer:
            raise PuppetDBError(f"{self._urls[0]} did not answer as PuppetDB does")
        return str(answer["uuid"])

    def _post(self, path: str, parameters: dict[str, Any], body: Any) -> Any:
        urls, failures = self._urls, list[str]()
        for index, url in enumerate(urls):
            try:
                response = self._send(f"{url}/pdb/{path}", parameters, body)
                if response.status_code == 200:
                    answer = json.loads(response.content)
                    self._urls = urls[index:] + urls[:index]
                    for failure in failures:
                        self._warn(f"PuppetDB at {failure}. Using {url}.")
                    return answer
            except (OSError, ValueError) as error:
                failures.append(f"{url}: {_first_cause(error)}")
                continue
            said = response.text.strip()[:2000]
            if response.status_code == 400:
                raise PuppetDBError(f"PuppetDB refuses this: {said}")
            failures.append(f"{url}: {response.status_code} {' '.join(said.split())[:300]}")
        raise UnreachableError(f"cannot use PuppetDB at {'; nor at '.join(failures)}")

    def _send(self, url: str, parameters: dict[str, Any], body: Any) -> requests.Response:
        instance, system = self._instance, ssl.get_default_verify_paths()
        headers = {"Accept": "application/json", **instance.headers}
        if instance.token:
            headers["X-Authentication"] = instance.token.read_text(errors="replace").strip()
        for name, value in headers.items():
            if not re.fullmatch(r"([!-~][ -~]*)?", value):  # requests would quote it in its error.
                raise PuppetDBError(f"PuppetDB's header {name} has a character that none may have")
        authorities = instance.cacert or system.cafile or system.capath
        return self._session.post(
            url,
            params=parameters,
            json=body,
            headers=headers,
            verify=str(authorities) if authorities else True,
            cert=(str(instance.cert), str(instance.key)) if instance.cert else None,
            allow_redirects=False,
            timeout=(instance.connect_timeout, instance.read_timeout),
        )


def _first_cause(error: BaseException) -> str:
    if isinstance(error, json.JSONDecodeError):
        return "its answer is not JSON"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)
