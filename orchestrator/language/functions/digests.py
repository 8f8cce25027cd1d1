"""Digests, and the repeatable random values that are seeded from them."""

import re
import string
from functools import partial
from typing import Any

from orchestrator.language import limits
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Unported
from orchestrator.language.functions.navigation import dig, unwrap
from orchestrator.language.functions.registry import function, port, stdlib_function
from orchestrator.language.values import Binary, ByteString, PuppetError, Sensitive, ruby


def hex_digest(algorithm: str, value: Any) -> str:
    import hashlib

    return hashlib.new(algorithm, _bytes_of(value), usedforsecurity=False).hexdigest()


function("md5", "String", legacy=True, pure=True)(partial(hex_digest, "md5"))
function("sha1", "String", legacy=True, pure=True)(partial(hex_digest, "sha1"))
function("sha256 digest", "String", legacy=True, pure=True)(partial(hex_digest, "sha256"))


def _bytes_of(value: Any) -> bytes:
    value = unwrap(value)
    if isinstance(value, Binary):
        return value.data
    return ruby.to_s(value).encode(errors="surrogateescape")


@port("stdlib::sha256", "Any", pure=True)
def sha256_of_any(value: Any) -> str:
    return hex_digest("sha256", value)


@port("stdlib::crc32", "Any", pure=True)
def crc32(value: Any) -> str:
    import zlib

    return f"{zlib.crc32(_bytes_of(value)):x}"


_SECRET = "Variant[String, Sensitive[String]]"
_BCRYPT_VARIANTS = {"bcrypt": "2b", "bcrypt-a": "2a", "bcrypt-y": "2y"}


@stdlib_function("pw_hash", f"{_SECRET}, {_SECRET}, {_SECRET}", legacy=True, pure=True)
def pw_hash(*arguments: str | Sensitive) -> str | None:
    """A password's entry in /etc/shadow. Python's own `crypt` is gone as of 3.13."""
    password, method, salt = map(unwrap, arguments)
    method = method.lower()
    if method in _BCRYPT_VARIANTS:
        pattern = r"(?:0[4-9]|[12][0-9]|3[01])\$[./A-Za-z0-9]{22}"
    elif method in ("md5", "sha-256", "sha-512"):
        pattern = "[./A-Za-z0-9]+"
    else:
        raise Unported(f"pw_hash(): {method} is not a supported hash type")
    if not re.fullmatch(pattern, salt):
        raise PuppetError(f"pw_hash(): The salt must match {pattern}")
    try:
        return ByteString(_crypt(password, method, salt)) if password else None
    except ValueError as error:
        raise PuppetError(f"pw_hash(): {error}") from None


def _crypt(password: str, method: str, salt: str) -> str:
    if method in _BCRYPT_VARIANTS:
        import bcrypt

        setting = f"${_BCRYPT_VARIANTS[method]}${salt}"
        return bcrypt.hashpw(password.encode()[:72], setting.encode()).decode()
    from passlib.registry import get_crypt_handler  # type: ignore[import-untyped]

    settings = {"salt": salt[:8]} if method == "md5" else {"salt": salt[:16], "rounds": 5000}
    handler = get_crypt_handler(f"{method.replace('-', '')}_crypt")
    return str(handler.using(**settings).hash(password))


_COUNT = "Variant[Integer, String]"


@stdlib_function("seeded_rand", f"{_COUNT}, String", legacy=True, pure=True)
def seeded_rand(limit: int | str, seed: str) -> int:
    return ruby.seeded_random(int(hex_digest("md5", seed), 16))(ruby.to_i(limit))


def _fqdn(site: CallSite) -> str:
    keys = ("networking", "fqdn")
    return ruby.to_s(dig(site.variable("::facts", *keys), *keys))


@function("fqdn_rand", "Variant[Numeric, String], Any*", context=True, legacy=True, pure=True)
def fqdn_rand(site: CallSite, limit: Any, seed: Any = "", downcase: Any = False, *_: Any) -> int:
    fqdn = _fqdn(site) if downcase is False else _fqdn(site).lower()
    return seeded_rand(limit, ruby.join([fqdn, ruby.to_i(limit), seed], ":"))


@stdlib_function(
    "fqdn_rand_string", f"{_COUNT}, String?, Any*", context=True, legacy=True, pure=True
)
def fqdn_rand_string(site: CallSite, length: int | str, charset: str = "", *seeds: Any) -> str:
    charset = charset or string.digits + string.ascii_uppercase + string.ascii_lowercase
    return "".join(
        charset[fqdn_rand(site, len(charset), ruby.join([*seeds, place + 1], ":"))]
        for place in range(limits.width(ruby.to_i(length)))
    )


@stdlib_function(
    "fqdn_rotate", "Variant[Array, String], Any*", context=True, legacy=True, pure=True
)
def fqdn_rotate(site: CallSite, items: Any, *seeds: Any) -> Any:
    offset = seeded_rand(len(items) or 1, ruby.join([_fqdn(site), list(seeds)], ":"))
    return items[offset:] + items[:offset]


@stdlib_function("seeded_rand_string", "Integer[1], String, String[2]?", pure=True)
def seeded_rand_string(
    length: int, seed: str, charset: str = string.digits + string.ascii_letters
) -> str:
    below = ruby.seeded_random(int(hex_digest("sha256", seed), 16))
    return "".join(charset[below(len(charset))] for _ in range(limits.width(length)))


@stdlib_function("fqdn_uuid", "String", pure=True)
def fqdn_uuid(name: str) -> str:
    import uuid

    return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))
