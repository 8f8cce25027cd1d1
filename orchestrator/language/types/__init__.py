"""Puppet's type system. A type is a `Type`: ask `type.is_instance(value)`, print it with `str`.

| Name | Gives |
|---|---|
| `by_name("Integer")` | the built-in type, whatever the case; None for aliases and resource types |
| `parameterize(type, arguments)` | `T[...]`; an array of references for `File['a', 'b']` |
| `Alias(name, resolve)` | a type that calls `resolve()` when first used, and may refer to itself |
| `ResourceType("File", title)` | `File` or `File[title]`, with `.type_name` and `.title` |
| `ClassType(name)` | `Class[name]`, with `.class_name` in lower case |
| `is_assignable(wide, narrow)` | whether every instance of `narrow` is one of `wide` |
| `fits_parameter(type, value)` | whether a class, defined type, template or plan takes the value |
| `mismatch(type, value)` | "expects a String value, got Integer" |
| `label(value)` | "an Integer", for messages |
| `infer(value)` | what `type()` returns |
| `new(type, arguments)` | `T(...)` and `T.new(...)`, which the function `new` calls |
| `parse(text, find_type)` | the type that a string spells |

The references' `.ref` is their text in a catalog: `File[/etc/motd]`, `Class[Foo::Bar]`.
"""

from typing import Any

from orchestrator.language.types.inference import infer, label
from orchestrator.language.types.mismatches import mismatch
from orchestrator.language.types.names import by_name, parameterize
from orchestrator.language.types.parameters import fits_parameter
from orchestrator.language.types.references import ClassType, ResourceType
from orchestrator.language.types.spelling import parse
from orchestrator.language.types.unions import Alias, is_assignable
from orchestrator.language.values import Type

__all__ = [
    "Alias",
    "ClassType",
    "ResourceType",
    "Type",
    "by_name",
    "fits_parameter",
    "infer",
    "is_assignable",
    "label",
    "mismatch",
    "new",
    "parameterize",
    "parse",
]


def new(target: Type, arguments: list[Any]) -> Any:
    from orchestrator.language.types.conversions import convert

    return convert(target, arguments)
