"""One run of a plan and its sub-plans. Everything here blocks, so it belongs on a worker thread."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

from orchestrator.actions.capture import USUAL_LIMIT
from orchestrator.actions.exporting import Exchange
from orchestrator.actions.project_code import code_paths
from orchestrator.catalog.registry import TypeRegistry
from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import Recipe
from orchestrator.errors import OrchError, suggest
from orchestrator.fleet.action import Action
from orchestrator.fleet.result import Result
from orchestrator.fleet.rollout import Rollout
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.target import Target
from orchestrator.language.codebase import Codebase
from orchestrator.language.compiled import CompileMessage
from orchestrator.language.diagnostics import GAPS, Code, EvaluationSettings
from orchestrator.language.evaluation.dispatch import Jump, error_at, evaluate
from orchestrator.language.evaluation.function import BreakSignal
from orchestrator.language.evaluation.interfaces import Dialect
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.host.inputs import HostInputs
from orchestrator.language.modules import Modules
from orchestrator.language.secret_flow import remember
from orchestrator.language.stack import with_room
from orchestrator.language.syntax import nodes
from orchestrator.language.values.watched import note_written
from orchestrator.plans.errors import CODE_FAULT, PlanError, faults_as
from orchestrator.plans.futures import Futures
from orchestrator.plans.hiding import hidden_value
from orchestrator.plans.plan import Plan
from orchestrator.plans.preview import Preview
from orchestrator.plans.rubies import Rubies
from orchestrator.plans.targets import PlanTargets
from orchestrator.project.settings import Project
from orchestrator.runtime.own_ruby import find_ruby

_BUILT_IN = Path(__file__).with_name("built_in")

# The user that `run_plan(..., _run_as => ...)` has set for all that the sub-plan does.
RUN_AS: ContextVar[str | None] = ContextVar("run_as", default=None)
# True inside `without_default_logging`, on the thread that calls the executor.
QUIET: ContextVar[bool] = ContextVar("quiet", default=False)
_DEPTH = ContextVar("depth", default=0)
_DEEPEST = 50
_LEVELS = {"warning": "warn", "err": "error", "alert": "fatal", "emerg": "fatal", "crit": "fatal"}
# A misspelt variable must not become an empty string in a command that runs as root.
_SETTINGS = EvaluationSettings(errors=GAPS | {Code.UNKNOWN_VARIABLE})
_AFTER_EMPTY_RESULTS = (
    "Steps that were not run gave empty results, so a real run may get further than this preview."
)


class Performer(Protocol):
    """What plans need of the session."""

    @property
    def compile_pool(self) -> CompilePool: ...

    def exchange(self, recipe: Recipe, targets: Sequence[Target]) -> Exchange:
        """For one apply block's exported resources."""

    def send_command(
        self, command: str, version: int, payload: dict[str, Any], instance: str | None
    ) -> str:
        """To a real PuppetDB. It gives the command's UUID, or raises OrchError."""

    def rollout(self) -> Rollout:
        """What the rolling flags ask for."""

    def perform(
        self,
        action: Action,
        targets: Sequence[Target],
        run_as: str | None = None,
        description: str | None = None,
    ) -> list[Result]: ...

    def wait_until_available(
        self,
        targets: Sequence[Target],
        wait_time: float,
        retry_interval: float,
        description: str | None = None,
    ) -> list[Result]: ...

    def say(self, level: str, text: str) -> None:
        """The levels: message, verbose, trace, debug, info, notice, warn, error and fatal."""

    def ask(self, prompt: str, *, secret: bool) -> str | None: ...

    def sleep(self, seconds: float) -> None: ...

    def controller_facts(self) -> dict[str, Any]: ...


LoadPlan = Callable[["PlanRuntime", str, Path], Plan]


class PlanRuntime:
    """`executor` has to be set before `run`; finding and showing plans needs none."""

    executor: Performer
    # How many bytes of each stream of a command, script or task are kept.
    output_limit = USUAL_LIMIT
    allow_lockout = False
    allow_reboot = False
    show_sensitive = False
    # Set under --noop.
    preview: Preview | None = None

    def __init__(
        self, project: Project, inventory: Inventory, dialect: Dialect, load_plan: LoadPlan
    ) -> None:
        self.project = project
        types = TypeRegistry(lambda: self.modules)
        self._codebase = Codebase(code_paths(project), types.signature, find_ruby)
        self.evaluator = self._codebase.evaluator(
            HostInputs("localhost", None, server=self._codebase.server),
            _SETTINGS,
            dialect,
            in_plan=True,
        )
        self.evaluator.on_message = self._tell
        self.secrets = self.evaluator.secrets
        self.targets = PlanTargets(
            inventory, lambda text: self.executor.say("warn", text), self.secrets
        )
        self.modules: Modules = self._codebase.modules
        self._load_plan = load_plan
        self._plans: dict[str, Plan] = {}
        self.futures = Futures()
        self.evaluator.ruby = self._rubies = Rubies(self._codebase.further_ruby, self.futures)
        self._warned: set[str] = set()

    def warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self.executor.say("warn", text)

    def only_preview(self) -> None:
        self.preview = Preview(lambda text: self.executor.say("message", self.secrets.text(text)))
        self._rubies.close()
        reading_ruby = partial(self._codebase.further_ruby, only_reads=True)
        self.evaluator.ruby = self._rubies = Rubies(reading_ruby, self.futures)

    def close(self) -> None:
        self._rubies.close()
        self._codebase.close()

    def _tell(self, message: CompileMessage) -> None:
        level, text, position, code = message
        said = f"{position}: {text}" if code and position else text
        self.executor.say(_LEVELS.get(level, level), self.secrets.text(said))

    @cached_property
    def paths(self) -> dict[str, Path]:
        """The file of every plan, by name. Of two files with one name, the .pp file counts."""
        found = {}
        built_in = [(folder.name, folder) for folder in _BUILT_IN.iterdir()]
        for module, folder in [*built_in, *self.modules.paths.items()]:
            root = folder / "plans"
            for path in [*root.rglob("*.yaml"), *root.rglob("*.pp")]:
                parts = path.relative_to(root).with_suffix("").parts
                if all(part.isidentifier() and part == part.lower() for part in parts):
                    found[module if parts == ("init",) else "::".join([module, *parts])] = path
        return dict(sorted(found.items()))

    def find(self, name: str) -> Plan:
        name = name.removeprefix("::").lower()
        if name not in self._plans:
            if name not in self.paths:
                hint = suggest(name, self.paths) or "'orch plan show' lists the plans."
                hint = self.modules.advice_on("plan", name) or hint
                raise PlanError(
                    f"Could not find a plan named '{name}'. {hint}", "bolt/unknown-plan"
                )
            with faults_as(CODE_FAULT):
                self._plans[name] = self._load_plan(self, name, self.paths[name])
        return self._plans[name]

    def run(self, plan: Plan, arguments: Mapping[str, Any]) -> Any:
        """The outermost plan's value. It raises PlanError, or InputError for faulty code."""
        remember(dict(arguments), self.secrets)
        with self.futures.turn, self.secrets.hidden_in_errors():
            plan.check(arguments)
            try:
                value = self.call_plan(plan, dict(arguments))
            except OrchError as error:
                self._outlast_futures()
                if self.preview and self.preview.has_left_out:
                    self.executor.say("warn", _AFTER_EMPTY_RESULTS)
                error.details = hidden_value(error.details, self.secrets)
                raise
            self._outlast_futures()
            return self.shown(value)

    def shown(self, value: Any) -> Any:
        """What the plan itself prints or returns."""
        note_written(value)
        return value if self.show_sensitive else hidden_value(value, self.secrets)

    def call_plan(self, plan: Plan, arguments: dict[str, Any]) -> Any:
        if (depth := _DEPTH.get()) >= _DEEPEST:
            raise PlanError(f"Plans call each other more than {_DEEPEST} deep, at '{plan.name}'")
        outer = _DEPTH.set(depth + 1)
        try:
            with self.futures.own_list():
                return with_room(plan.call, arguments)
        finally:
            _DEPTH.reset(outer)

    def _outlast_futures(self) -> None:
        for future in self.futures.drain():
            text = f"{future} failed, and nothing waited for it: {future.error}"
            self.executor.say("warn", self.secrets.text(text))

    def scope(self, variables: Mapping[str, Any] | None = None) -> Scope:
        scope = self.evaluator.top.local()
        scope.variables.update(variables or {})
        return scope

    def evaluate(self, code: nodes.Node, variables: Mapping[str, Any]) -> Any:
        """The value of parsed code. What it assigns stays local."""
        try:
            return evaluate(code, self.scope(variables).local())
        except Jump as jump:
            return jump.value
        except BreakSignal:
            raise error_at(code.token, "break() is called outside an iteration") from None
