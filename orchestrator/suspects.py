"""Plain text that is probably a secret, by where it came from or by its shape.

It is shown as the code's author wrote it. Only the store, which lasts, does without it.
"""

import base64
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

# The name must end so: `password_encryption` and `token_url` hold common words, and every value
# that repeats a suspect is withheld too.
_NAME_OF_SECRET = re.compile(
    r"((?<!by)(?<!com)(?<!proxy_)pass|passw(or)?d|passphrase|pwd?|secret|token|cred(ential)?|psk"
    r"|(private|api|access|auth|licen[cs]e|secret|encryption|signing|shared|master)[^a-z]?key)"
    r"s?([^a-z]?(hash|value|plain|id|\d+))?$",
    re.IGNORECASE,
)
# Of a Ruby function or a Hiera backend.
_SOURCE_OF_SECRETS = re.compile(
    r"vault|secret|passw|credential|token|crypt|sops|gpg|keepass|bitwarden|trocla|conjur|cyberark"
    r"|pw_hash|cache_data|(^|[^a-z])(pass|kms|ssm)($|[^a-z])"
)
_PLACEHOLDERS = frozenset({"absent", "present", "true", "false", "none", "undef", "unset"})
_WORD = r"""(?!\[redacted]|(?i:yes|no|true|false)\b)[^\s'";&]+"""
_START = r"(?<![\w+/])"
# The group that matches, or else the whole match, is the secret.
_SHAPES = re.compile(
    "|".join(
        [
            # Hashes: crypt's family, LDAP's, Django's, GRUB's, MySQL's and PostgreSQL's.
            r"\$(?:[1567y]|2[abxy]?|gy|apr1|argon2\w{1,2}|pbkdf2[\w-]{0,9}|scrypt)\$[\w./$=,+-]{12,}",
            r"\{(?:S?SHA\d*|S?MD5|CRYPT|PBKDF2[\w-]{0,9})\}\S{12,}",
            r"(?:pbkdf2_sha\d+\$|grub\.pbkdf2\.|SCRAM-SHA-\d+\$)\S{12,}",
            rf"\*[0-9A-F]{{40}}\b|{_START}md5[0-9a-f]{{32}}\b",
            # Private keys, and the tokens that say what they are.
            r"PRIVATE KEY(?: BLOCK)?-----(.+)|AGE-SECRET-KEY-\w+",
            rf"{_START}(?:gh[oprsu]_|github_pat_|glpat-|glrt-|xox[abprs]-|hv[sb]\.|sk_live_)[\w-]{{16,}}",
            rf"{_START}eyJ[\w-]{{8,500}}\.eyJ[\w-]{{8,}}\.[\w-]*",
            r"hooks\.slack\.com/services/(\S+)",
            # In a header, a connection string, a URL's query, JSON or a command line.
            r"\bBearer ([\w.~+/=-]{12,})|(?i:authorization): ?\w+ (\S+)",
            r"(?i:passw(?:or)?d|passphrase|[;_]pwd|secret|token|api[_-]?key)"
            rf"""(?:=['"]?|": ?")({_WORD})""",
            rf"""--(?:[a-z]+-)?(?:password|token|secret) ['"]?(?!-)({_WORD})""",
            rf"""\b(?:sshpass -p ?|(?:mysql|mariadb)\w{{0,9}} (?:\S+ ){{0,9}}-p)['"]?({_WORD})""",
            rf"""\bcurl (?:\S+ ){{0,9}}(?:-u|--user) ?['"]?[^\s:]+:({_WORD})""",
            r""":([^\s:'"]+)['"]? ?\| ?(?:\S+/)?chpasswd""",
        ]
    )
)
# Each shape has one of these. Most paths and names have none, and this is far quicker.
_CUE = re.compile(r'[$*{=| ":]|md5|pbkdf2|AGE-|gh._|github_|gl..?t-|xox|hv.\.|sk_live|eyJ|slack')


@lru_cache(maxsize=8192)
def is_name_of_secret(name: str) -> bool:
    return bool(_NAME_OF_SECRET.search(name))


@lru_cache(maxsize=1024)
def gives_secrets(function: str) -> bool:
    return bool(_SOURCE_OF_SECRETS.search(function))


def suspects_in(value: Any, *, is_secret: bool = False) -> set[str]:
    """The texts that stand, at any depth, under a secret's name. With `is_secret`, all texts."""
    found, pending, seen = set(), [(value, is_secret)], set()
    while pending:
        value, is_secret = pending.pop()
        if isinstance(value, dict | list):
            if (id(value), is_secret) in seen:
                continue
            seen.add((id(value), is_secret))
            if isinstance(value, list):
                pending += [(item, is_secret) for item in value]
            else:
                pending += [
                    (item, is_secret or (isinstance(name, str) and is_name_of_secret(name)))
                    for name, item in value.items()
                ]
        elif is_secret and type(value) is str and value.lower() not in _PLACEHOLDERS:
            found.add(value)
    return found


def with_encodings(secret: str) -> Iterator[str]:
    """As it is, and as `base64`, `md5`, `sha1` and `sha256` give it."""
    import hashlib

    yield secret
    if secret.strip():
        data = secret.encode(errors="replace")
        yield base64.b64encode(data).decode()
        for name in ("md5", "sha1", "sha256"):
            yield hashlib.new(name, data, usedforsecurity=False).hexdigest()


@lru_cache(maxsize=16384)
def without_shapes(text: str, shown: str) -> str:
    """With `shown` in place of each part that has the shape of a secret."""

    def hide(found: re.Match[str]) -> str:
        start, end = found.span(found.lastindex or 0)
        return text[found.start() : start] + shown + text[end : found.end()]

    return _SHAPES.sub(hide, text) if _CUE.search(text) else text
