"""Functions about types."""

from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.language.functions.registry import function, stdlib_function
from orchestrator.language.secret_flow import leaves
from orchestrator.language.types.inference import generalize, infer_reduced
from orchestrator.language.types.wrappers import TypeType
from orchestrator.language.values import PuppetError, Type


def _reads_no_clock(*arguments: Any) -> bool:
    """`Timestamp()` is now, and the zone 'current' is the controller's."""
    given = [each for each in leaves(list(arguments)) if not isinstance(each, Type | None)]
    kinds = (str(each) for each in arguments if isinstance(each, Type))
    return (bool(given) and "current" not in given) or not any("Timestamp" in k for k in kinds)


@function("new", "Type, Any*", context=True, block="optional", pure=_reads_no_clock)
def new(site: CallSite, target: Type, *arguments: Any, block: Block | None = None) -> Any:
    if len(arguments) == 1 and target.name != "Init" and target.is_instance(arguments[0]):
        return arguments[0]  # Puppet does not even call the block.
    if target == TypeType() and len(arguments) == 1 and isinstance(arguments[0], str):
        value = types.parse(arguments[0], site.find_type)
    else:
        value = types.new(target, list(arguments))
    return block(value) if block else value


@function("convert_to", "Any, Type, Any*", context=True, block="optional", pure=_reads_no_clock)
def convert_to(
    site: CallSite, value: Any, target: Type, *arguments: Any, block: Block | None = None
) -> Any:
    return new(site, target, value, *arguments, block=block)


@function("assert_type", "Variant[Type, String], Any", context=True, block="optional", pure=True)
def assert_type(site: CallSite, wanted: Type | str, value: Any, block: Block | None = None) -> Any:
    if isinstance(wanted, str):
        wanted = types.parse(wanted, site.find_type)
    if wanted.is_instance(value):
        return value
    if block is None:
        raise PuppetError(f"assert_type(): {types.mismatch(wanted, value)}")
    return block(wanted, types.infer(value))


@function("type", "Any, Enum[detailed, reduced, generalized]?", pure=True)
@stdlib_function("type_of", "Any", pure=True)
def type_(value: Any, detail: str = "detailed") -> Type:
    if detail == "detailed":
        return types.infer(value)
    return infer_reduced(value) if detail == "reduced" else generalize(infer_reduced(value))


@stdlib_function("is_a", "Any, Type", pure=True)
def is_a(value: Any, kind: Type) -> bool:
    return kind.is_instance(value)
