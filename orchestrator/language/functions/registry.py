"""How built-in functions are declared, found and called.

    @function("join", "Array, String?")
    def join(items: list[Any], separator: str = "") -> str: ...

A signature lists types: `?` marks an optional parameter and `*` a repeated one. Declaring a name
again adds an overload, and the first that fits is called. With `context=True` the `Context` is the
first argument; a block arrives as the keyword argument `block`.

Every module here and in `stdlib` is a family of functions. Families are imported only until the
wanted name turns up, so they import anything slow inside the function that needs it.
"""

import importlib
import os
import pkgutil
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

from orchestrator.language import types
from orchestrator.language.compiler.host import Host
from orchestrator.language.gaps import Gap
from orchestrator.language.values import PuppetError, Type
from orchestrator.secrecy import Secrets


class Block(Protocol):
    """A lambda. Calling it checks its parameters' types and handles `next()`."""

    @property
    def arity(self) -> int:
        """The number of parameters that it declares."""

    def accepts(self, count: int) -> bool:
        """Whether it can be called with that many arguments."""

    def __call__(self, *arguments: Any) -> Any: ...


class BreakSignal(Exception):
    """Raised by `break()`, and caught by the function that iterates."""


class Context(Protocol):
    """What a function may ask of the compiler, at the place of its call."""

    def variable(self, name: str, *keys: Any) -> Any:
        """The value of `name`, `::name` or `some::name`; None, without a warning, if unset.

        `keys` are a promise to use no more of the value than what they lead to in hashes.
        """

    def call(self, name: str, *arguments: Any, block: Block | None = None) -> Any: ...

    def log(self, level: str, text: str) -> None: ...

    def note_gap(self, gap: Gap) -> None: ...

    @property
    def secrets(self) -> Secrets: ...

    @property
    def host(self) -> Host: ...

    def module_path(self, module: str) -> Path | None: ...

    def check_path(self, path: str) -> None:
        """Refuses a path on the controller whose `..` leads too far, or may be a target's."""

    def find_type(self, name: str) -> Type | None:
        """The data type, alias or resource type with this capitalised name."""


BlockUse = Literal["none", "optional", "required"]
_Body = TypeVar("_Body", bound=Callable[..., Any])


@dataclass
class _Overload:
    signature: str
    body: Callable[..., Any]
    context: bool
    block: BlockUse
    legacy: bool
    parse: Callable[[str], Type] = types.parse

    @cached_property
    def shape(self) -> tuple[list[Type], int, float]:
        """The parameters' types, and the least and most arguments."""
        parts = [""] if self.signature else []
        depth = 0
        for piece in re.split(r"([][,])", self.signature):
            depth += (piece == "[") - (piece == "]")
            if piece == "," and depth == 0:
                parts.append("")
            elif piece:
                parts[-1] += piece
        least = sum(part[-1] not in "?*" for part in parts)
        most = float("inf") if self.signature.endswith("*") else len(parts)
        return [self.parse(part.rstrip("?*")) for part in parts], least, most

    def misfit(self, arguments: list[Any]) -> int | None:
        """The index of the first argument of a wrong type."""
        expected = self.shape[0]
        last = len(expected) - 1
        for index, argument in enumerate(arguments):
            if not expected[index if index < last else last].is_instance(argument):
                return index
        return None

    def takes(self, count: int, block: Block | None) -> bool:
        _, least, most = self.shape
        return least <= count <= most and self.block != ("required" if block is None else "none")

    def complaint(self, arguments: list[Any], block: Block | None) -> str:
        expected, least, most = self.shape
        if not least <= len(arguments) <= most:
            wanted = f"between {least} and {most}" if least < most else str(least)
            if most == float("inf"):
                wanted = f"at least {least}"
            noun = "argument" if wanted in ("1", "at least 1") else "arguments"
            return f"expects {wanted} {noun}, got {len(arguments) or 'none'}"
        index = self.misfit(arguments)
        if index is None:
            return "expects a block" if block is None else "does not expect a block"
        mismatch = types.mismatch(expected[min(index, len(expected) - 1)], arguments[index])
        return f"argument {index + 1} {mismatch}"


@dataclass
class Function:
    name: str
    overloads: list[_Overload] = field(default_factory=list)

    def __call__(self, context: Context, arguments: list[Any], block: Block | None = None) -> Any:
        if self.overloads[0].legacy:
            arguments = ["" if each is None else each for each in arguments]
        for overload in self.overloads:
            if overload.takes(len(arguments), block) and overload.misfit(arguments) is None:
                given = [context, *arguments] if overload.context else arguments
                if block is None:
                    return overload.body(*given)
                return overload.body(*given, block=block)
        near = [each for each in self.overloads if each.takes(len(arguments), block)]
        complaints = dict.fromkeys(
            each.complaint(arguments, block) for each in near or self.overloads
        )
        raise PuppetError(f"'{self.name}' {'; or '.join(complaints)}")


class FunctionTable(dict[str, Function]):
    """Functions that manifests do not have, whose signatures may name further types."""

    def __init__(self, find_type: Callable[[str], Type | None]) -> None:
        self._parse = partial(types.parse, find_type=find_type)

    def declare(
        self, names: str, signature: str, *, context: bool = False, block: BlockUse = "none"
    ) -> Callable[[_Body], _Body]:
        def declare(body: _Body) -> _Body:
            overload = _Overload(signature, body, context, block, False, self._parse)
            for name in names.split():
                self.setdefault(name, Function(name)).overloads.append(overload)
            return body

        return declare


_FUNCTIONS: dict[str, Function] = {}


def function(
    names: str,
    signature: str = "Any*",
    *,
    context: bool = False,
    block: BlockUse = "none",
    legacy: bool = False,
) -> Callable[[_Body], _Body]:
    """Declares a function under one name, or several that are separated by spaces.

    A `legacy` function is one that Puppet calls through its 3.x interface, which turns an undef
    argument into an empty string. Modules rely on that, as in `any2array(undef)`.
    """

    def declare(body: _Body) -> _Body:
        overload = _Overload(signature, body, context, block, legacy)
        for name in names.split():
            _FUNCTIONS.setdefault(name, Function(name)).overloads.append(overload)
        return body

    return declare


def stdlib_function(
    name: str,
    signature: str = "Any*",
    *,
    context: bool = False,
    block: BlockUse = "none",
    legacy: bool = False,
) -> Callable[[_Body], _Body]:
    """Declares a function of puppetlabs-stdlib, under its plain and its `stdlib::` name."""
    names = f"{name} stdlib::{name}"
    return function(names, signature, context=context, block=block, legacy=legacy)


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
