"""The value of the type URI."""

import re
from dataclasses import dataclass, fields
from typing import Any, Self

from orchestrator.language.values import PuppetError
from orchestrator.language.values.marks import Markable

_DEFAULT_PORTS = {"http": 80, "https": 443, "ftp": 21, "ldap": 389, "ldaps": 636}
# RFC 3986, appendix B. urllib cannot tell an empty part from a missing one.
_SYNTAX = (
    r"(?:(?P<scheme>[a-zA-Z][a-zA-Z0-9+.-]*):)?"
    r"(?://(?:(?P<userinfo>[^/?#@]*)@)?(?P<host>\[[^]]*\]|[^/?#:]*)(?::(?P<port>\d*))?(?![^/?#]))?"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?"
)


@dataclass(frozen=True)
class URI(Markable):
    scheme: str | None = None
    userinfo: str | None = None
    host: str | None = None
    port: int | None = None
    path: str | None = None
    query: str | None = None
    fragment: str | None = None
    opaque: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(_SYNTAX, text)
        if not match or re.search(r'[^!-~]|["<>\\^`{|}]', text.partition("?")[0]):
            raise PuppetError(f"bad URI(is not URI?): {text!r}")
        parts: dict[str, Any] = match.groupdict()
        scheme = parts["scheme"] = parts["scheme"] and parts["scheme"].lower()
        if scheme and parts["host"] is None and not parts["path"].startswith("/"):
            opaque = text.partition(":")[2].partition("#")[0]
            return cls(scheme, opaque=opaque, fragment=parts["fragment"])
        parts["port"] = int(parts["port"]) if parts["port"] else _DEFAULT_PORTS.get(scheme)
        return cls(**parts)

    @classmethod
    def from_parts(cls, parts: dict[Any, Any]) -> Self:
        for key in parts.keys() - {field.name for field in fields(cls)}:
            raise PuppetError(f"A URI has no part '{key}'")
        return cls.parse(str(cls(**parts)))

    def parts(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value not in (None, "")}

    def __str__(self) -> str:
        def part(template: str, value: object) -> str:
            return "" if value is None else template.format(value)

        port = None if self.port == _DEFAULT_PORTS.get(self.scheme or "") else self.port
        authority = f"//{part('{}@', self.userinfo)}{self.host}{part(':{}', port)}"
        return (
            part("{}:", self.scheme)
            + ("" if self.host is None else authority)
            + part("{}", self.opaque or self.path)
            + part("?{}", self.query)
            + part("#{}", self.fragment)
        )
