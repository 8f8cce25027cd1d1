"""One run of a plan and its sub-plans. Everything here blocks, so it belongs on a worker thread."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from orchestrator.catalog.site import Site
from orchestrator.errors import suggest
from orchestrator.fleet.action import Action
from orchestrator.fleet.result import Result
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.project import Project
from orchestrator.inventory.target import Target
from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.dispatch import Jump, error_at, evaluate
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.functions.registry import BreakSignal
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.parser import parse_manifest
from orchestrator.language.values import PuppetError
from orchestrator.plans.evaluator import PlanEvaluator
from orchestrator.plans.plan import Plan, PlanError
from orchestrator.plans.puppet_plan import PuppetPlan
from orchestrator.plans.targets import PlanTargets

_BUILT_IN = Path(__file__).with_name("built_in")

# The user that `run_plan(..., _run_as => ...)` has set for all that the sub-plan does.
RUN_AS: ContextVar[str | None] = ContextVar("run_as", default=None)
# True inside `without_default_logging`, on the thread that calls the executor.
QUIET: ContextVar[bool] = ContextVar("quiet", default=False)


class Performer(Protocol):
    """What plans need of the executor."""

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

    def sleep(self, seconds: float) -> None: ...


LoadYaml = Callable[["PlanRuntime", str, Path], Plan]


class PlanRuntime:
    """`executor` has to be set before `run`; finding and showing plans needs none."""

    executor: Performer
    # How many bytes of each stream of a command, script or task are kept.
    output_limit = 16 << 20

    def __init__(self, project: Project, inventory: Inventory, load_yaml: LoadYaml) -> None:
        self.project = project
        self.site = Site(
            manifest=None,
            code=None,
            modulepath=project.modulepath,
            project_module=(project.name, project.directory) if project.name else None,
            hiera_config=project.hiera_config if project.hiera_config.exists() else None,
        )
        self.targets = PlanTargets(inventory, lambda text: self.executor.say("warn", text))
        self.evaluator = PlanEvaluator(self)
        self.modules = self.evaluator.loader.modules
        self._load_yaml = load_yaml
        self._plans: dict[str, Plan] = {}
        # The evaluator is not thread-safe, so parallel blocks take turns between their waits.
        self.turn = threading.Lock()

    @cached_property
    def paths(self) -> dict[str, Path]:
        """The file of every plan, by name. Of two files with one name, the .pp file counts."""
        found = {path.stem: path for path in _BUILT_IN.glob("*.pp")}
        for module, folder in self.modules.paths.items():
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
                raise PlanError(
                    f"Could not find a plan named '{name}'. {hint}", "bolt/unknown-plan"
                )
            load = PuppetPlan if self.paths[name].suffix == ".pp" else self._load_yaml
            self._plans[name] = load(self, name, self.paths[name])
        return self._plans[name]

    def run(self, plan: Plan, arguments: Mapping[str, Any]) -> Any:
        """The outermost plan's value. It raises PlanError, or InputError for faulty code."""
        with self.turn, self.site.environment.hiding_secrets():
            plan.check(arguments)
            return plan.call(self, dict(arguments))

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Lets parallel blocks evaluate while this one waits."""
        self.turn.release()
        try:
            yield
        finally:
            self.turn.acquire()

    def scope(self, variables: Mapping[str, Any] | None = None) -> Scope:
        scope = self.evaluator.top.local()
        scope.variables.update(variables or {})
        return scope

    def parse_type(self, text: str) -> types.Type:
        """Raises PuppetError if the text spells no type."""
        return types.parse(text, self.evaluator.find_type)

    def evaluate(self, code: nodes.Node, variables: Mapping[str, Any]) -> Any:
        """The value of parsed code. What it assigns stays local."""
        try:
            return evaluate(code, self.scope(variables).local())
        except Jump as jump:
            return jump.value
        except BreakSignal:
            raise error_at(code.token, "break() is called outside an iteration") from None

    def call(self, function: str, *arguments: Any) -> Any:
        """Call a plan function, such as `run_task`, with language values."""
        try:
            return CallSite(self.scope(), None).call(function, *arguments)
        except PuppetError as error:
            raise error_at(None, str(error), error.hint) from None


def parse_code(text: str, source_name: str) -> nodes.Node:
    program = parse_manifest(text, source_name)
    if program.definitions:
        raise program.definitions[0].token.error("a plan's step cannot hold definitions")
    return program.body


def parse_string(text: str, source_name: str) -> nodes.Node:
    """Text in which `$x` and `${expression}` are interpolated, and nothing else is special."""
    # In a heredoc, quotes need no escaping either around or within an expression.
    tag = "END"
    while tag in text:
        tag += "_"
    return parse_code(f'@("{tag}"/$)\n{text}\n|-{tag}\n', source_name)
