"""`lookup`, the older `hiera` functions, and the backends that a module's own may build on."""

from collections.abc import Callable
from functools import partial
from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.language.evaluation.lookup_context import LookupContext
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.functions.registry import function
from orchestrator.language.values import PuppetError, Type

_NAME = "Variant[String, Array[String]]"
_MERGE = "Variant[Undef, String, Hash]"
_BACKEND_ARGUMENTS = "Hash[String, Any], Puppet::LookupContext"
_OPTIONS = {
    "value_type": "Optional[Type]",
    "default_value": "Any",
    "override": "Optional[Hash[String, Any]]",
    "default_values_hash": "Optional[Hash[String, Any]]",
    "merge": _MERGE,
}


@function(
    "lookup", f"{_NAME}, Type?, Variant[String, Hash]?", context=True, block="optional", pure=True
)
@function("lookup", f"{_NAME}, Optional[Type], {_MERGE}, Any", context=True, pure=True)
def lookup(site: CallSite, name: Any, *rest: Any, block: Block | None = None) -> Any:
    options = dict(zip(("value_type", "merge", "default_value"), rest, strict=False))
    return _lookup(site, name, options, block)


@function("lookup", f"{_NAME}, Hash", context=True, block="optional", pure=True)
def lookup_with_options(
    site: CallSite, name: Any, options: dict[str, Any], block: Block | None = None
) -> Any:
    for option, value in options.items():
        if option not in _OPTIONS:
            raise PuppetError(f"'lookup' has no option '{option}'; it has {', '.join(_OPTIONS)}")
        _check(f"The option '{option}' of 'lookup'", types.parse(_OPTIONS[option]), value)
    return _lookup(site, name, options, block)


@function("lookup", "Hash", context=True, block="optional", pure=True)
def lookup_by_hash(site: CallSite, options: dict[str, Any], block: Block | None = None) -> Any:
    name = _check("The option 'name' of 'lookup'", types.parse(_NAME), options.get("name"))
    rest = {option: value for option, value in options.items() if option != "name"}
    return lookup_with_options(site, name, rest, block)


def _lookup(site: CallSite, name: Any, options: dict[str, Any], block: Block | None) -> Any:
    names = name if isinstance(name, list) else [name]
    expected = options.get("value_type")
    overrides, defaults = options.get("override") or {}, options.get("default_values_hash") or {}
    for key in names:
        value = overrides.get(key, UNSET)
        if value is UNSET:
            value = site.evaluator.data.value(key, site, options.get("merge"), overrides, defaults)
        if value is not UNSET:
            return _check(f"The value found for '{key}'", expected, value)
    for key in names:
        if key in defaults:
            return _check(f"The default for '{key}'", expected, defaults[key])
    if block is not None:
        return _check("The value returned from the block", expected, block(name))
    if "default_value" in options:
        return _check("The default value", expected, options["default_value"])
    listed = ", ".join(f"'{key}'" for key in names)
    wanted = f"the name {listed}" if len(names) == 1 else f"any of the names [{listed}]"
    raise PuppetError(f"Function lookup() did not find a value for {wanted}")


def _check(what: str, expected: Type | None, value: Any) -> Any:
    if expected is not None and not expected.is_instance(value):
        raise PuppetError(f"{what} {types.mismatch(expected, value)}")
    return value


@function("yaml_data", _BACKEND_ARGUMENTS, pure=True)
def yaml_data(options: dict[str, Any], context: LookupContext) -> Any:
    return context.delegate("yaml", options, None)


@function("json_data", _BACKEND_ARGUMENTS, pure=True)
def json_data(options: dict[str, Any], context: LookupContext) -> Any:
    return context.delegate("json", options, None)


@function("eyaml_lookup_key", f"String[1], {_BACKEND_ARGUMENTS}", pure=True)
def eyaml_lookup_key(key: str, options: dict[str, Any], context: LookupContext) -> Any:
    return context.delegate("eyaml", options, key)


def _hiera(merge: str, site: CallSite, key: Any, *rest: Any, block: Block | None = None) -> Any:
    if isinstance(key, list):
        key, rest = key[0], tuple(key[1:])
    defaults, levels = ((), rest) if block else (rest[:1], rest[1:])
    if any(levels):
        raise PuppetError("An extra hierarchy level as an argument is not supported")
    options = {"merge": merge} | ({"default_value": defaults[0]} if defaults else {})
    return _lookup(site, key, options, block)


def _hiera_include(site: CallSite, key: Any, *rest: Any, block: Block | None = None) -> None:
    classes = _hiera("unique", site, key, *rest, block=block)
    if classes is None:
        raise PuppetError(f"Could not find data item {key}")
    if classes:
        site.call("include", classes)


_OLDER: dict[str, Callable[..., Any]] = {
    "hiera": partial(_hiera, "first"),
    "hiera_array": partial(_hiera, "unique"),
    "hiera_hash": partial(_hiera, "hash"),
    "hiera_include": _hiera_include,
}
for _name, _body in _OLDER.items():
    function(_name, "String, Any?, Any?", context=True, block="optional", pure=True)(_body)
    function(_name, "Tuple[String, Any, Any, 1, 3]", context=True, pure=True)(_body)
