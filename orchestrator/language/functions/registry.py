"""How built-in functions are declared, found and called.

    @function("join", "Array, String?", pure=True)
    def join(items: list[Any], separator: str = "") -> str: ...

A signature lists types: `?` marks an optional parameter and `*` a repeated one. Declaring a name
again adds an overload, and the first that fits is called. With `context=True` the `CallSite` is the
first argument; a block arrives as the keyword argument `block`.

Hosts share a catalog only if every function that it called is `pure`: what it gives depends on its
arguments, on variables and on modules' files, and not on the clock, chance or any other file.

Every module here and in `stdlib` is a family of functions. Families are imported only until the
wanted name turns up, so they import anything slow inside the function that needs it.
"""

import importlib
import os
import pkgutil
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, TypeVar

from orchestrator.language.evaluation.function import BlockUse, Function, Origin, Overload, Purity
from orchestrator.language.evaluation.interfaces import Dialect

_Body = TypeVar("_Body", bound=Callable[..., Any])
_FUNCTIONS: dict[str, Function] = {}


def function(
    names: str,
    signature: str = "Any*",
    *,
    context: bool = False,
    block: BlockUse = "none",
    legacy: bool = False,
    pure: Purity = False,
    origin: Origin = "core",
) -> Callable[[_Body], _Body]:
    """Declares a function under one name, or several that are separated by spaces.

    A `legacy` function is one that Puppet calls through its 3.x interface, which turns an undef
    argument into an empty string. Modules rely on that, as in `any2array(undef)`.
    """

    def declare(body: _Body) -> _Body:
        overload = Overload(signature, body, context, block, legacy, pure)
        for name in names.split():
            _FUNCTIONS.setdefault(name, Function(name, origin=origin)).overloads.append(overload)
        return body

    return declare


# For a function of puppetlabs-stdlib that has only the names given.
port = partial(function, origin="port")


def stdlib_function(
    name: str,
    signature: str = "Any*",
    *,
    context: bool = False,
    block: BlockUse = "none",
    legacy: bool = False,
    pure: Purity = False,
) -> Callable[[_Body], _Body]:
    """Declares a function of puppetlabs-stdlib, under its plain and its `stdlib::` name."""
    names = f"{name} stdlib::{name}"
    return port(names, signature, context=context, block=block, legacy=legacy, pure=pure)


@cache
def _families() -> tuple[str, ...]:
    here = os.path.dirname(__file__)
    packages = {f"{__package__}.": here, f"{__package__}.stdlib.": os.path.join(here, "stdlib")}
    return tuple(
        module.name
        for prefix, folder in packages.items()
        for module in pkgutil.iter_modules([folder], prefix)
    )


def _import_families() -> Iterator[None]:
    for family in _families():
        importlib.import_module(family)
        yield


@cache
def find_function(name: str) -> Function | None:
    return next((_FUNCTIONS[name] for _ in _import_families() if name in _FUNCTIONS), None)


def function_names() -> list[str]:
    list(_import_families())
    return sorted(_FUNCTIONS)


class ManifestDialect(Dialect):
    def find_function(self, name: str) -> Function | None:
        return find_function(name)

    def function_names(self) -> list[str]:
        return function_names()
