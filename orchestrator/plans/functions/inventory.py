"""Functions that find targets, and that read and add to what is known of them."""

from typing import Any

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.language.functions.typing import new
from orchestrator.language.values import PuppetError, Type
from orchestrator.mappings import deep_merge
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.resources import new_resource
from orchestrator.plans.functions.table import plan_function, runtime_of
from orchestrator.plans.objects import ResultSetValue, ResultValue, TargetValue


@plan_function("get_targets", "TargetSpec", context=True)
def get_targets(site: CallSite, specification: Any) -> list[TargetValue]:
    return runtime_of(site).targets.resolve(specification)


@plan_function("get_target", "TargetSpec", context=True)
def get_target(site: CallSite, specification: Any) -> TargetValue:
    found = get_targets(site, specification)
    if len(found) != 1:
        message = f"'get_target' expects one target, got {len(found)}"
        raise PlanError(message, "bolt.inventory/validation-error")
    return found[0]


@plan_function("facts", "Target")
def facts(value: TargetValue) -> dict[str, Any]:
    return value.target.facts


@plan_function("vars", "Target")
def vars_(value: TargetValue) -> dict[str, Any]:
    return value.target.vars


@plan_function("add_facts", "Target, Hash[String, Any]")
def add_facts(value: TargetValue, added: dict[str, Any]) -> TargetValue:
    value.added_facts = deep_merge(value.added_facts, added)
    return value.change(facts=deep_merge(value.target.facts, added))


@plan_function("set_var", "Target, String, Data")
def set_var(value: TargetValue, name: str, item: Any) -> TargetValue:
    return value.change(vars=value.target.vars | {name: item})


@plan_function("set_feature", "Target, String, Boolean?")
def set_feature(value: TargetValue, feature: str, present: bool = True) -> TargetValue:
    others = [each for each in value.target.features if each != feature]
    return value.change(features=(*others, feature) if present else tuple(others))


@plan_function("add_to_group", "TargetSpec, String[1]", context=True)
def add_to_group(site: CallSite, specification: Any, group: str) -> list[TargetValue]:
    found = get_targets(site, specification)
    for each in found:
        runtime_of(site).targets.add_to_group(each, group)
    return found


@plan_function("remove_from_group", "TargetSpec, String[1]", context=True)
def remove_from_group(site: CallSite, specification: Any, group: str) -> None:
    runtime_of(site).targets.remove_from_group(get_target(site, specification), group)


@plan_function("set_config", "Target, Variant[String, Array[String]], Any", context=True)
def set_config(site: CallSite, value: TargetValue, path: Any, setting: Any) -> TargetValue:
    for key in reversed(path if isinstance(path, list) else [path] if path else []):
        setting = {key: setting}
    runtime_of(site).targets.configure(value, setting)
    return value


@plan_function("resolve_references", "Data", context=True)
def resolve_references(site: CallSite, data: Any) -> Any:
    return runtime_of(site).targets.resolve_references(data)


@plan_function("new", "Type, Any*", context=True, block="optional")
def new_object(site: CallSite, kind: Type, *arguments: Any, block: Block | None = None) -> Any:
    value: Any
    match kind.name, arguments:
        case "Target", [str(uri)]:
            value = runtime_of(site).targets.create({"uri": uri})
        case "Target", [dict(given)]:
            entry = {key: item for key, item in given.items() if item is not None}
            if "target_alias" in entry:
                entry["alias"] = entry.pop("target_alias")
            value = runtime_of(site).targets.create(entry)
        case "Target", _:
            raise PuppetError("Target.new expects a URI, or a Hash like an inventory's entry")
        case "ResourceInstance", _:
            value = new_resource(site, arguments)
        case "Error", [{"message": message, **others}]:
            value = new(site, kind, {"msg": message, **others})
        case "Result", [TargetValue() as target, dict(content)]:
            value = ResultValue(target, "action", None, content)
        case "ResultSet", [list(items)] if all(isinstance(each, ResultValue) for each in items):
            value = ResultSetValue(items)
        case _:
            return new(site, kind, *arguments, block=block)
    return block(value) if block else value
