"""Holding the arguments of the public methods to their annotations.

A program is not checked by a parser as the command line is, and `show_sensitive="no"` is true.
"""

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from orchestrator.errors import InputError

_Class = TypeVar("_Class", bound=type)


def with_checked_arguments(cls: _Class) -> _Class:
    """The `**flags` of a method are left to `checked_flags`."""
    for name, method in list(vars(cls).items()):
        if inspect.isfunction(method) and (name == "__init__" or not name.startswith("_")):
            setattr(cls, name, _checking(method))
    return cls


def _checking(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        _check(method, args, kwargs)
        # Flags are read more than once, and a generator of targets would be empty the second time.
        kwargs |= {name: list(each) for name, each in kwargs.items() if isinstance(each, Iterator)}
        return method(*args, **kwargs)

    @functools.wraps(method)
    async def call_and_wait(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    return call_and_wait if inspect.iscoroutinefunction(method) else call


def _check(method: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
    signature = inspect.signature(method)
    for name, given in signature.bind(*args, **kwargs).arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD or parameter.annotation is parameter.empty:
            continue
        for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
            if not _fits(value, parameter.annotation):
                # The value is not quoted, since it may be a secret.
                raise InputError(f"{name} is wrong: it must be {_described(parameter.annotation)}")


def _fits(value: Any, wanted: Any) -> bool:
    kind, parts = get_origin(wanted) or wanted, get_args(wanted)
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is Literal:
        return value in parts
    if kind is Any:
        return _is_data(value)
    if kind is Mapping:
        return isinstance(value, Mapping) and all(
            _fits(key, parts[0]) and _fits(item, parts[1]) for key, item in value.items()
        )
    if kind is Sequence:
        is_list = isinstance(value, Sequence) and not isinstance(value, str | bytes)
        return is_list and all(_fits(item, parts[0]) for item in value)
    if isinstance(kind, type) and issubclass(kind, dict):  # A TypedDict of flags.
        return isinstance(value, dict)
    return isinstance(value, kind) or (kind is float and type(value) is int)


def _is_data(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_data, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | NoneType)


def _described(wanted: Any) -> str:
    kind, parts = get_origin(wanted) or wanted, get_args(wanted)
    if kind in (Union, UnionType):
        return " or ".join(_described(part) for part in parts if part is not NoneType)
    if kind is Literal:
        return " or ".join(map(repr, parts))
    if kind is Mapping:
        return f"a dictionary with values that are {_described(parts[1])}"
    if kind is Sequence:
        return f"a list with items that are {_described(parts[0])}"
    words = {
        Any: "JSON data",
        Callable: "a function",
        os.PathLike: "a path",
        bool: "True or False",
        int: "a whole number",
        str: "text",
    }
    return words.get(kind) or str(kind.__name__)
