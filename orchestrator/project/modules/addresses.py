"""Keeping the logins in addresses out of command lines, messages and files."""

import re
from urllib.parse import unquote

# Over HTTP, a token often stands where the user's name would. A password may hold a raw / or @.
_HTTP_LOGIN = re.compile(r"\b((?:http|ftp)s?://)([^\s/]+|[^\s/:]*:(?!\d+/)\S*)@", re.IGNORECASE)
_PASSWORD = re.compile(r"(://[^\s/:@]*):[^\s/]*@")


def without_login(text: str) -> str:
    """An address, or a message that quotes some, less what may be secret."""
    return _PASSWORD.sub(r"\1@", _HTTP_LOGIN.sub(r"\1", text))


def shown(text: str) -> str:
    """Also less the queries, which is where signed addresses have their secret."""
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", without_login(text))


def login_of(url: str) -> tuple[str, str] | None:
    """The user and the password in an HTTP address."""
    if not (match := _HTTP_LOGIN.match(url)):
        return None
    user, _, password = match[2].partition(":")
    return unquote(user), unquote(password)


def origin_of(url: str) -> str:
    """The scheme, host and port."""
    return "/".join(without_login(url).split("/")[:3]).lower()
