"""Reading targets' resources, and `ResourceInstance`s, in which a plan keeps notes on them."""

import re
from collections.abc import Sequence
from typing import Any

from orchestrator.actions.project_code import ruby_facts
from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import FunctionTable
from orchestrator.language.types.references import capitalise
from orchestrator.language.values import PuppetError, flatten
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.steps import PlanStep, catchable
from orchestrator.plans.functions.table import plan_function, runtime_of
from orchestrator.plans.objects import ResourceValue, ResultSetValue, TargetValue, find_type

_FIELDS = ("target", "type", "title", "state", "desired_state", "events")
_KIND = "Variant[String[1], Type[Resource]]"
_STATE = "Hash[String[1], Any]"
_CHECKS = FunctionTable(find_type)


def new_resource(site: CallSite, arguments: Sequence[Any]) -> ResourceValue:
    """From the fields in their order, or from one hash of them."""
    if len(arguments) == 1 and isinstance(given := arguments[0], dict):
        if unknown := [key for key in given if key not in _FIELDS]:
            hint = f"It has {', '.join(_FIELDS)}."
            raise PuppetError(f"A ResourceInstance has no '{unknown[0]}'", hint=hint)
        arguments = [given.get(name) for name in _FIELDS]
    made: ResourceValue = _CHECKS["ResourceInstance.new"](site, list(arguments))
    return made


@_CHECKS.declare(
    "ResourceInstance.new",
    f"Target, {_KIND}, String[1], Optional[{_STATE}]?, Optional[{_STATE}]?,"
    f" Optional[Array[{_STATE}]]?",
)
def _make(
    target: TargetValue,
    kind: Any,
    title: str,
    state: dict[str, Any] | None = None,
    desired_state: dict[str, Any] | None = None,
    events: list[Any] | None = None,
) -> ResourceValue:
    name = _type_name(kind)
    return ResourceValue(target, name, title, state or {}, desired_state or {}, events or [])


def _type_name(kind: Any) -> str:
    return str(kind) if isinstance(kind, types.Type) else capitalise(kind)


@plan_function("get_resources", f"TargetSpec, Variant[{_KIND}, Array[{_KIND}]]", context=True)
def get_resources(site: CallSite, targets: Any, given: Any) -> ResultSetValue:
    from orchestrator.actions.listing import ListResources

    step = PlanStep(site, "get_resources", targets, None, None)
    settings = ruby_facts(step.runtime.project).settings
    wanted = [_type_and_title(each) for each in flatten([given])]
    with catchable():
        action = ListResources(wanted, step.runtime.modules, settings)
    return step.run(action, None)


def _type_and_title(given: Any) -> tuple[str, str | None]:
    text = (
        (given.ref if given.title else str(given))
        if isinstance(given, types.ResourceType)
        else given
    )
    if found := re.fullmatch(r"(\w+)(?:\[(.+)\])?", str(text), re.DOTALL):
        return found[1].lower(), found[2]
    message = f"'{text}' is neither a resource type nor a resource, as in 'user' or 'User[root]'"
    raise PlanError(message, "bolt/get-resources")


@plan_function("resource", f"Target, {_KIND}, String[1]")
def resource(target: TargetValue, kind: Any, title: str) -> ResourceValue | None:
    return target.resources.get(f"{_type_name(kind)}[{title}]")


@plan_function(
    "set_resources",
    "Target, Variant[Hash, ResourceInstance, Array[Variant[Hash, ResourceInstance]]]",
    context=True,
)
def set_resources(site: CallSite, target: TargetValue, given: Any) -> list[ResourceValue]:
    """A resource that the target has already takes the new states, and adds the events."""
    kept = []
    for item in flatten([given]):
        new = _from_hash(site, target, item) if isinstance(item, dict) else item
        if new.target is not target:
            message = f"{new} belongs to the target {new.target}, and not to {target}"
            raise PlanError(message, "bolt/validation-error")
        known = target.resources.setdefault(str(new), new)
        if known is not new:
            known.state, known.desired_state = new.state, new.desired_state
            known.events = known.events + new.events
        kept.append(known)
    return kept


def _from_hash(site: CallSite, target: TargetValue, given: dict[str, Any]) -> ResourceValue:
    """It may be an entry of an apply's `resource_statuses`, which has other keys too."""
    fields = {name: given.get(name) for name in _FIELDS}
    named = runtime_of(site).targets.resolve(given.get("target") or target)
    fields["target"] = named[0] if len(named) == 1 else named
    fields["type"] = fields["type"] or given.get("resource_type")
    fields["state"] = fields["state"] or given.get("parameters")
    return new_resource(site, [fields])


@ResourceValue.methods.declare("add_event", f"Any, {_STATE}")
def _add_event(value: ResourceValue, event: dict[str, Any]) -> list[Any]:
    value.events = [*value.events, event]
    return value.events


def _declare_setters(field: str) -> None:
    @ResourceValue.methods.declare(f"overwrite_{field}", f"Any, {_STATE}")
    def overwrite(value: ResourceValue, state: dict[str, Any]) -> dict[str, Any]:
        setattr(value, field, state)
        return state

    @ResourceValue.methods.declare(f"set_{field}", f"Any, {_STATE}")
    def merge(value: ResourceValue, state: dict[str, Any]) -> dict[str, Any]:
        return overwrite(value, getattr(value, field) | state)


for _field in ("state", "desired_state"):
    _declare_setters(_field)
