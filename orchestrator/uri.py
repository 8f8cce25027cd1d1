"""Addresses of the form [scheme://][user[:password]@]host[:port]."""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from orchestrator.errors import InputError, Position

_SCHEME = re.compile(r"(?:[A-Za-z][A-Za-z0-9+.-]*://)?")
_HOST = re.compile(r"\w[\w.-]*")
_BRACKETED = re.compile(r"\[([^\]]*)\](?::(.*))?")


@dataclass(frozen=True)
class Uri:
    # As it was written, less the password.
    text: str
    scheme: str | None
    user: str | None
    password: str | None = field(repr=False)
    host: str | None
    port: int | None
    position: Position | None = field(compare=False)


def split_address(text: str) -> tuple[str, str]:
    """What comes before the host ("ssh://user:password@"), and the rest."""
    start = text.rfind("@") + 1 or len(_scheme_prefix(text))
    return text[:start], text[start:]


def without_password(text: str) -> str:
    if "@" not in text:
        return text
    login, address = split_address(text)
    colon = login.find(":", len(_scheme_prefix(login)))
    return text if colon < 0 else f"{login[:colon]}@{address}"


def is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def is_bracketed_ipv6(address: str) -> bool:
    match = _BRACKETED.fullmatch(address)
    return match is not None and is_ip_address(match[1])


def parse_uri(text: str, position: Position | None = None) -> Uri:
    prefix = _scheme_prefix(text)
    scheme = prefix.removesuffix("://").lower() or None
    login, address = split_address(text)
    user, colon, password = login[len(prefix) : -1].partition(":")
    if scheme:
        address = re.split(r"[/?#]", address, maxsplit=1)[0]
    host, port = _host_and_port(address, position)
    if "/" in user or not (host or scheme == "local"):
        raise InputError(
            f"'{without_password(text)}' is not of the form [scheme://][user@]host[:port]", position
        )
    try:
        name = unquote(user, errors="strict") or None
        secret = unquote(password, errors="strict") if colon else None
    except UnicodeDecodeError:
        raise InputError(
            f"the user or password for '{host}' has a % escape that is not UTF-8",
            position,
            hint="Write a literal % as %25.",
        ) from None
    return Uri(without_password(text), scheme, name, secret, host or None, port, position)


def _scheme_prefix(text: str) -> str:
    match = _SCHEME.match(text)
    return match[0] if match else ""


def _host_and_port(address: str, position: Position | None) -> tuple[str, int | None]:
    port: str | None
    if (match := _BRACKETED.fullmatch(address)) and is_ip_address(match[1]):
        host, port = match[1].replace("%25", "%"), match[2]
    elif address.count(":") > 1 and is_ip_address(address):
        host, port = address, None
    else:
        host, colon, rest = address.partition(":")
        port = rest if colon else None
        if host and not _HOST.fullmatch(host):
            pattern = any(character in host for character in "*?[{")
            hint = "Globs and ranges do not work here." if pattern else None
            raise InputError(f"{host!r} is not a valid host name", position, hint=hint)
    if port is None:
        return host, None
    if not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 65536:
        # It is not shown: it may be the start of a password that a comma has cut short.
        raise InputError(
            f"what follows '{host}:' is not a port from 1 to 65535",
            position,
            hint="Put an IPv6 address in brackets, and percent-encode a password.",
        )
    return host, int(port)
