"""Functions about types."""

from typing import Any

from orchestrator.language import types
from orchestrator.language.functions.registry import Block, Context, function, stdlib_function
from orchestrator.language.types.inference import generalize, infer_reduced
from orchestrator.language.types.wrappers import TypeType
from orchestrator.language.values import PuppetError, Type


@function("new", "Type, Any*", context=True, block="optional")
def new(context: Context, target: Type, *arguments: Any, block: Block | None = None) -> Any:
    if target == TypeType() and len(arguments) == 1 and isinstance(arguments[0], str):
        value = types.parse(arguments[0], context.find_type)
    else:
        value = types.new(target, list(arguments))
    return block(value) if block else value


@function("convert_to", "Any, Type, Any*", context=True, block="optional")
def convert_to(
    context: Context, value: Any, target: Type, *arguments: Any, block: Block | None = None
) -> Any:
    return new(context, target, value, *arguments, block=block)


@function("assert_type", "Variant[Type, String], Any", context=True, block="optional")
def assert_type(
    context: Context, wanted: Type | str, value: Any, block: Block | None = None
) -> Any:
    if isinstance(wanted, str):
        wanted = types.parse(wanted, context.find_type)
    if wanted.is_instance(value):
        return value
    if block is None:
        raise PuppetError(f"assert_type(): {types.mismatch(wanted, value)}")
    return block(wanted, types.infer(value))


@function("type", "Any, Enum[detailed, reduced, generalized]?")
@stdlib_function("type_of", "Any")
def type_(value: Any, detail: str = "detailed") -> Type:
    if detail == "detailed":
        return types.infer(value)
    return infer_reduced(value) if detail == "reduced" else generalize(infer_reduced(value))


@stdlib_function("is_a", "Any, Type")
def is_a(value: Any, kind: Type) -> bool:
    return kind.is_instance(value)
