"""Targets and results as values of the language, with their types and methods."""

import dataclasses
import json
import threading
from collections.abc import Callable
from functools import cache, cached_property
from operator import attrgetter
from typing import Any

from orchestrator.actions.task.results import SensitiveResult
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target, no_other_owner
from orchestrator.language import types
from orchestrator.language.evaluation.function import Block, FunctionTable
from orchestrator.language.types.rich import ErrorValue
from orchestrator.language.types.scalars import PlainType
from orchestrator.language.values import ObjectValue, Sensitive, Type, is_true
from orchestrator.plans.data import HasData, to_data

_ALIASES = {
    "TargetSpec": "Variant[String[1], Target, Array[TargetSpec]]",
    "PlanResult": "Variant[Boolean, Numeric, String, Undef, Error, Result, ApplyResult, ResultSet,"
    " Target, ResourceInstance, Array[PlanResult], Hash[String, PlanResult]]",
}


@cache
def plan_type(name: str) -> Type | None:
    """The types that only plans have. As for any type, the name's case does not matter."""
    plain = name.lower().removeprefix("::").removeprefix("boltlib::")
    name = next((each for each in (*_ALIASES, *_CLASSES) if each.lower() == plain), "")
    if name in _ALIASES:
        return types.Alias(name, lambda: types.parse(_ALIASES[name], find_type))
    return PlainType(name, (_CLASSES[name],)) if name in _CLASSES else None


def find_type(name: str) -> Type | None:
    return plan_type(name) or types.by_name(name)


class _Object(ObjectValue):
    type_name: str
    methods: FunctionTable

    def own_type(self) -> Type:
        found = plan_type(self.type_name)
        assert found is not None
        return found

    def method(self, name: str) -> Callable[..., Any] | None:
        return self.methods.get(name)


class TargetValue(_Object):
    """A plan has one of these for each name, so all who hold it see what is added to it."""

    type_name = "Target"
    methods = FunctionTable(find_type)

    def __init__(self, target: Target, config: dict[str, Any]) -> None:
        self.target = target
        self.config = config
        # What the plan has added since facts were last gathered. It wins in an apply block.
        self.added_facts: dict[str, Any] = {}
        self.resources: dict[str, ResourceValue] = {}

    def change(self, **fields: Any) -> "TargetValue":
        self.target = dataclasses.replace(self.target, **fields)
        return self

    @property
    def transport_config(self) -> dict[str, Any]:
        return dict(self.config.get(self.target.transport, {}))

    def option(self, name: str) -> Any:
        return getattr(self.target.options, name, None)

    def __getstate__(self) -> dict[str, Any]:
        """For an apply block in another process, which has no use for the rest of the inventory."""
        return vars(self) | {"target": dataclasses.replace(self.target, other_owner=no_other_owner)}

    def __str__(self) -> str:
        return self.target.name


@dataclasses.dataclass(frozen=True, eq=False)
class ResultValue(_Object, HasData):
    target: TargetValue
    action: str
    object: str | None
    value: dict[str, Any]

    type_name = "Result"
    methods = FunctionTable(find_type)

    @classmethod
    def of(cls, target: TargetValue, result: Result) -> "ResultValue":
        value = result.value
        if isinstance(hidden := value.get("_sensitive"), SensitiveResult):
            value = value | {"_sensitive": Sensitive(hidden.value)}
        return cls(target, result.action, result.object, value)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, ResultValue) and self.to_data == other.to_data

    def __hash__(self) -> int:
        return hash(self.target)

    @property
    def ok(self) -> bool:
        return self.value.get("_error") is None

    @property
    def status(self) -> str:
        return "success" if self.ok else "failure"

    @property
    def error(self) -> ErrorValue | None:
        if self.ok:
            return None
        error = self.value["_error"]
        error = error if isinstance(error, dict) else {"msg": error}
        return ErrorValue(
            str(error.get("msg")), error.get("kind"), error.get("details"), error.get("issue_code")
        )

    @property
    def to_data(self) -> dict[str, Any]:
        return {
            "target": str(self.target),
            "action": self.action,
            "object": self.object,
            "status": self.status,
            "value": self.value,
        }

    def as_data(self) -> dict[str, Any]:
        return self.to_data

    def __str__(self) -> str:
        return _json_text(self)


class ApplyResultValue(ResultValue):
    type_name = "ApplyResult"
    methods = FunctionTable(find_type)


@dataclasses.dataclass(frozen=True, eq=False)
class ResultSetValue(_Object, HasData):
    results: list[ResultValue]

    type_name = "ResultSet"
    methods = FunctionTable(find_type)

    @property
    def ok(self) -> bool:
        return all(result.ok for result in self.results)

    @property
    def names(self) -> list[str]:
        return [str(result.target) for result in self.results]

    @cached_property
    def by_name(self) -> dict[str, ResultValue]:
        return {str(result.target): result for result in reversed(self.results)}

    def where(self, test: Callable[[ResultValue], Any]) -> "ResultSetValue":
        return ResultSetValue([result for result in self.results if is_true(test(result))])

    def as_data(self) -> list[ResultValue]:
        return self.results

    def elements(self) -> list[Any]:
        return self.results

    def __str__(self) -> str:
        return _json_text(self)


@dataclasses.dataclass
class ResourceValue(_Object, HasData):
    """What a plan has noted about a resource on a target. Changing it changes nothing there."""

    target: TargetValue
    type: str
    title: str
    state: dict[str, Any] = dataclasses.field(compare=False)
    desired_state: dict[str, Any] = dataclasses.field(compare=False)
    events: list[Any] = dataclasses.field(compare=False)

    type_name = "ResourceInstance"
    methods = FunctionTable(find_type)

    def __hash__(self) -> int:
        return hash(str(self))

    def as_data(self) -> dict[str, Any]:
        return dict(vars(self))

    def __str__(self) -> str:
        return f"{self.type}[{self.title}]"


class FutureValue(_Object):
    """A block that runs beside the plan. `futures.py` runs it."""

    type_name = "Future"
    methods = FunctionTable(find_type)

    def __init__(self, number: int, name: str | None) -> None:
        self.id = number
        self.name = name or str(number)
        self.ended = threading.Event()
        self.value: Any = None
        self.error: BaseException | None = None
        self.awaited = False

    @property
    def state(self) -> str:
        return "error" if self.error else "done" if self.ended.is_set() else "running"

    def __reduce__(self) -> tuple[Any, ...]:
        """An apply block in another process can name it, but not wait for it."""
        return FutureValue, (self.id, self.name)

    def __str__(self) -> str:
        return f"Future '{self.name}'"


def _json_text(value: Any) -> str:
    return json.dumps(to_data(value), separators=(",", ":"), ensure_ascii=False)


_CLASSES: dict[str, type[_Object]] = {
    kind.type_name: kind
    for kind in (
        TargetValue,
        ResultValue,
        ApplyResultValue,
        ResultSetValue,
        ResourceValue,
        FutureValue,
    )
}


def _attributes(owner: type[_Object], names: str = "", /, **getters: Callable[[Any], Any]) -> None:
    for name, getter in ({name: attrgetter(name) for name in names.split()} | getters).items():
        owner.methods.declare(name, "Any")(getter)


_attributes(
    TargetValue,
    "config transport_config",
    resources=lambda it: dict(it.resources),
    name=str,
    safe_name=str,
    uri=attrgetter("target.uri"),
    target_alias=lambda it: list(it.target.aliases),
    vars=attrgetter("target.vars"),
    facts=attrgetter("target.facts"),
    features=lambda it: list(it.target.features),
    transport=attrgetter("target.transport"),
    protocol=attrgetter("target.transport"),
    options=attrgetter("transport_config"),
    host=lambda it: it.option("host") if it.target.is_remote else str(it),
    port=lambda it: it.option("port"),
    user=lambda it: it.option("user"),
    password=lambda it: it.transport_config.get("password"),
)
for _kind in (ResultValue, ApplyResultValue):
    _attributes(
        _kind,
        "target action value ok status error to_data",
        message=lambda it: it.value.get("_output"),
        sensitive=lambda it: it.value.get("_sensitive"),
    )
    _kind.methods.declare("[]", "Any, String")(lambda it, key: it.value.get(key))
_attributes(ResourceValue, "target type title state desired_state events", reference=str)
ResourceValue.methods.declare("[]", "Any, String[1]")(lambda it, key: it.state.get(key))
_attributes(FutureValue, "id name state")
_attributes(ApplyResultValue, report=lambda it: it.value.get("report"))
_attributes(
    ResultSetValue,
    "results ok names",
    count=lambda it: len(it.results),
    size=lambda it: len(it.results),
    length=lambda it: len(it.results),
    empty=lambda it: not it.results,
    first=lambda it: next(iter(it.results), None),
    targets=lambda it: [result.target for result in it.results],
    ok_set=lambda it: it.where(attrgetter("ok")),
    error_set=lambda it: it.where(lambda result: not result.ok),
    to_data=lambda it: [result.to_data for result in it.results],
)


@ResultSetValue.methods.declare("find", "Any, Variant[String, Target]")
def _find(results: ResultSetValue, name: Any) -> ResultValue | None:
    return results.by_name.get(str(name))


@ResultSetValue.methods.declare("filter_set", "Any", block="required")
def _filter_set(results: ResultSetValue, block: Block) -> ResultSetValue:
    return results.where(block)


@ResultSetValue.methods.declare("[]", "Any, Integer, Integer[0]?")
def _index(results: ResultSetValue, start: int, count: int | None = None) -> Any:
    rest = results.results[start:] if start >= -len(results.results) else []
    return next(iter(rest), None) if count is None else rest[:count]
