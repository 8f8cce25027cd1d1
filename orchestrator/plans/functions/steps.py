"""What all functions that act on targets share: their options, and failing the plan."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from orchestrator.actions.health import HealthChecked
from orchestrator.errors import InputError, suggest
from orchestrator.fleet.action import Action
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import BlockUse
from orchestrator.language.secret_flow import remember
from orchestrator.language.values import PuppetError
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.table import SECONDS, plan_function, runtime_of
from orchestrator.plans.objects import ResultSetValue, ResultValue, TargetValue
from orchestrator.plans.preview import result_of_nothing
from orchestrator.plans.runtime import RUN_AS

_OPTION_TYPES = {
    "_catch_errors": "Boolean",
    "_run_as": "String[1]",
    "_fresh_login": "Boolean",
    "_noop": "Boolean",
    "_env_vars": "Hash[Pattern[/\\A[A-Za-z_]\\w*\\z/], Any]",
    "_description": "String",
    "_required_modules": "Variant[String, Array[String]]",
    "arguments": "Array",
    "pwsh_params": "Hash[String, Any]",
    "description": "String",
    "wait_time": SECONDS,
    "retry_interval": SECONDS,
    "sensitive": "Boolean",
    "default": "Any",
    "limit": "Integer[0]",
    "interval": SECONDS,
}
_Body = TypeVar("_Body", bound=Callable[..., Any])


def check_options(function: str, options: Mapping[str, Any], allowed: str) -> dict[str, Any]:
    """The options that are not undef."""
    names = allowed.split()
    for name, value in options.items():
        if name not in names:
            hint = suggest(name, names) or f"It has {', '.join(names)}."
            raise PuppetError(f"'{function}' has no option '{name}'", hint=hint)
        expected = types.parse(_OPTION_TYPES[name])
        if value is not None and not expected.is_instance(value):
            raise PuppetError(f"'{function}' option '{name}' {types.mismatch(expected, value)}")
    return {name: value for name, value in options.items() if value is not None}


class PlanStep:
    """One call of a function that acts on targets."""

    def __init__(
        self,
        site: CallSite,
        function: str,
        targets: Any,
        description: str | None,
        given: Mapping[str, Any] | None,
    ) -> None:
        self.site = site
        self.runtime = runtime_of(site)
        self.live = self.runtime.project.stream
        self.function = function
        self.targets = self.runtime.targets.resolve(targets)
        self.description = description
        self.given = dict(given or {})
        self.options: dict[str, Any] = {}
        # What a preview can tell of the result of a step that it does not run.
        self.foreseen: Callable[[Target], dict[str, Any]] = lambda _: {}

    def accept(self, further_options: str = "") -> dict[str, Any]:
        allowed = f"_catch_errors _run_as _fresh_login {further_options}"
        self.options = check_options(self.function, self.given, allowed)
        return self.options

    def take_parameters(self) -> dict[str, Any]:
        """Removes what is no option from what was given."""
        return {name: self.given.pop(name) for name in list(self.given) if name[0] != "_"}

    def perform(self, action: Action) -> list[tuple[TargetValue, Result]]:
        if not self.targets:
            return []
        targets = [each.target for each in self.targets]
        run_as = self.options.get("_run_as") or RUN_AS.get()
        secrets = self.runtime.secrets
        action.object = action.object and secrets.content(action.object)
        description = self.description and secrets.content(self.description)
        if self.runtime.preview and not action.is_preview:
            label = f"{description} ({action.label})" if description else action.label
            self.runtime.preview.leave_out(label, targets)
            distinct = {each.name: each for each in targets}.values()
            return self.paired(
                [result_of_nothing(action, it, self.foreseen(it)) for it in distinct]
            )
        if self.options.get("_fresh_login") and not action.is_preview:
            action = HealthChecked(action, None)
        with self.runtime.futures.waiting():
            results = self.runtime.executor.perform(action, targets, run_as, description)
        return self.paired(results)

    def paired(self, results: list[Result]) -> list[tuple[TargetValue, Result]]:
        by_name = {str(each): each for each in self.targets}
        return [(by_name[result.target.name], result) for result in results]

    def run(self, action: Action, subject: str | None) -> ResultSetValue:
        return self.conclude([ResultValue.of(*pair) for pair in self.perform(action)], subject)

    def conclude(self, results: list[ResultValue], subject: str | None = None) -> ResultSetValue:
        remember([result.value.get("_sensitive") for result in results], self.runtime.secrets)
        results = [self._located(result) for result in results]
        outcome = ResultSetValue(results)
        failed = [result for result in results if not result.ok]
        if not failed or self.options.get("_catch_errors"):
            return outcome
        subject = subject and self.runtime.secrets.content(subject)
        what = f"{self.function} '{subject}'" if subject else self.function
        message = f"{what} failed on {len(failed)} target{'s' * (len(failed) > 1)}"
        details = {"action": self.function, "object": subject, "result_set": outcome}
        if self.function != "apply":
            raise PlanError(message, "bolt/run-failure", details)
        causes = "\n".join(result.error.msg for result in failed if result.error)
        error = PlanError(causes, "bolt/apply-failure", details | {"object": "catalog"})
        error.summary = message
        raise error

    def _located(self, result: ResultValue) -> ResultValue:
        """An error that names no file of its own gets the step's."""
        if result.ok or not self.site.token or "file" in result.value["_error"]["details"]:
            return result
        error, (file, line, _) = result.value["_error"], self.site.token.position
        error = error | {"details": {"file": file, "line": line} | error["details"]}
        return replace(result, value=result.value | {"_error": error})


def step_function(name: str, *leading: str, block: BlockUse = "none") -> Callable[[_Body], _Body]:
    """Declares `name(leading..., targets, description?, options?)`; `body` gets the step first."""
    count = len(leading)

    def declare(body: _Body) -> _Body:
        def call(site: CallSite, *arguments: Any, **block: Any) -> Any:
            targets, *rest = arguments[count:]
            description = next((each for each in rest if isinstance(each, str)), None)
            options = next((each for each in rest if isinstance(each, dict)), None)
            step = PlanStep(site, name, targets, description, options)
            return body(step, *arguments[:count], **block)

        for tail in ("Hash[String[1], Any]?", "Optional[String], Hash[String[1], Any]?"):
            signature = ", ".join([*leading, "TargetSpec", tail])
            plan_function(name, signature, context=True, block=block)(call)
        return body

    return declare


@contextmanager
def catchable() -> Iterator[None]:
    """Makes a missing task or file an error that the plan can catch."""
    try:
        yield
    except InputError as error:
        raise PlanError(str(error), error.kind, error.details) from None
