"""The language as plans see it: with targets and actions, and without a catalog."""

from typing import TYPE_CHECKING, Any, NoReturn

from orchestrator.language.compiler.compilation import Compilation
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.dispatch import error_at, evaluate_all
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.functions.registry import Function
from orchestrator.language.gaps import Gap, GapError
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import Token
from orchestrator.language.values import PuppetError, Type
from orchestrator.plans.objects import plan_type

if TYPE_CHECKING:
    from orchestrator.plans.runtime import PlanRuntime

_LEVELS = {"warning": "warn", "err": "error", "alert": "fatal", "emerg": "fatal", "crit": "fatal"}
_CATALOG_FUNCTIONS = ("include", "contain", "require", "realize", "create_resources", "tag")
_NO_CATALOG = "Put it in an apply() block."


class PlanCompilation(Compilation):
    """What a plan and its apply blocks have in common."""

    runtime: "PlanRuntime"

    def find_type(self, name: str) -> Type | None:
        return plan_type(name) or super().find_type(name)


class PlanEvaluator(PlanCompilation):
    most_calls = float("inf")  # A plan may poll for as long as it likes.

    def __init__(self, runtime: "PlanRuntime") -> None:
        super().__init__("localhost", *runtime.site.environment.parts(in_plan=True))
        self.runtime = runtime

    def find_function(self, name: str) -> Function | None:
        from orchestrator.plans.functions import find_plan_function

        if name in _CATALOG_FUNCTIONS:
            raise PuppetError(f"The function '{name}' does not work in a plan", hint=_NO_CATALOG)
        return find_plan_function(name) or super().find_function(name)

    def function_names(self) -> list[str]:
        from orchestrator.plans.functions import FUNCTIONS

        return [*FUNCTIONS, *super().function_names()]

    def apply_block(self, node: nodes.Apply, scope: Scope) -> Any:
        from orchestrator.plans.functions.applying import apply_block

        return apply_block(CallSite(scope, node.token), node, evaluate_all(node.arguments, scope))

    def declare(self, *arguments: Any, **options: Any) -> NoReturn:
        raise PuppetError("A plan cannot declare a resource", hint=_NO_CATALOG)

    def note_gap(self, gap: Gap) -> NoReturn:
        raise GapError.of([gap])

    def log(self, level: str, text: str, token: Token | None) -> None:
        self.runtime.executor.say(_LEVELS.get(level, level), self.secrets.text(text))

    def warn(self, text: str, token: Token | None) -> None:
        # A misspelt variable must not become an empty string in a command that runs as root.
        if text.startswith("Unknown variable"):
            raise error_at(token, text)
        super().warn(f"{token.position}: {text}" if token else text, token)
