"""Digests, and the repeatable random values that are seeded from them."""

import string
from functools import partial
from typing import Any

from orchestrator.language import ruby
from orchestrator.language.functions.navigation import dig
from orchestrator.language.functions.registry import Context, function, stdlib_function


def hex_digest(algorithm: str, text: str) -> str:
    import hashlib

    data = text.encode(errors="surrogateescape")
    return hashlib.new(algorithm, data, usedforsecurity=False).hexdigest()


function("md5", "String", legacy=True)(partial(hex_digest, "md5"))
function("sha1", "String", legacy=True)(partial(hex_digest, "sha1"))
function("sha256 digest stdlib::sha256", "String", legacy=True)(partial(hex_digest, "sha256"))

_COUNT = "Variant[Integer, String]"


@stdlib_function("seeded_rand", f"{_COUNT}, String", legacy=True)
def seeded_rand(limit: int | str, seed: str) -> int:
    return ruby.seeded_random(int(hex_digest("md5", seed), 16))(ruby.to_i(limit))


def _fqdn(context: Context) -> str:
    return ruby.to_s(dig(context.variable("::facts"), "networking", "fqdn"))


@function("fqdn_rand", "Variant[Numeric, String], Any*", context=True, legacy=True)
def fqdn_rand(context: Context, limit: Any, seed: Any = "", downcase: Any = False, *_: Any) -> int:
    fqdn = _fqdn(context) if downcase is False else _fqdn(context).lower()
    return seeded_rand(limit, ruby.join([fqdn, ruby.to_i(limit), seed], ":"))


@stdlib_function("fqdn_rand_string", f"{_COUNT}, String?, Any*", context=True, legacy=True)
def fqdn_rand_string(context: Context, length: int | str, charset: str = "", *seeds: Any) -> str:
    charset = charset or string.digits + string.ascii_uppercase + string.ascii_lowercase
    return "".join(
        charset[fqdn_rand(context, len(charset), ruby.join([*seeds, place + 1], ":"))]
        for place in range(ruby.to_i(length))
    )


@stdlib_function("fqdn_rotate", "Variant[Array, String], Any*", context=True, legacy=True)
def fqdn_rotate(context: Context, items: Any, *seeds: Any) -> Any:
    offset = seeded_rand(len(items) or 1, ruby.join([_fqdn(context), list(seeds)], ":"))
    return items[offset:] + items[:offset]


@stdlib_function("seeded_rand_string", "Integer[1], String, String[2]?")
def seeded_rand_string(
    length: int, seed: str, charset: str = string.digits + string.ascii_letters
) -> str:
    below = ruby.seeded_random(int(hex_digest("sha256", seed), 16))
    return "".join(charset[below(len(charset))] for _ in range(length))


@stdlib_function("fqdn_uuid", "String")
def fqdn_uuid(name: str) -> str:
    import uuid

    return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))
