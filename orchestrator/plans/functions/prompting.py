"""Asking the operator."""

from typing import Any

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.formats.text import to_string
from orchestrator.language.values import PuppetError, Sensitive
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.steps import check_options
from orchestrator.plans.functions.table import plan_function, runtime_of


def _ask(site: CallSite, text: str, default: str | None, *, secret: bool = False) -> str:
    shown = f" [{default}]" if default is not None and not secret else ""
    answer = runtime_of(site).executor.ask(f"{text}{shown}: ", secret=secret)
    if answer is None and default is None:
        raise PlanError("The plan asks a question, and no terminal answers", "bolt/no-tty-error")
    return answer or default or ""


@plan_function("prompt", "String, Hash[String[1], Any]?", context=True)
def prompt(site: CallSite, text: str, given: dict[str, Any] | None = None) -> Any:
    options = check_options("prompt", given or {}, "sensitive default")
    default, secret = options.get("default"), options.get("sensitive", False)
    if not isinstance(default, str | None):
        raise PuppetError("The default of 'prompt' must be a String")
    answer = _ask(site, text, default, secret=secret)
    return Sensitive(answer) if secret else answer


@plan_function(
    "prompt::menu",
    "String, Variant[Array[Any, 1], Hash[String[1], Any, 1]], Hash[String[1], Any]?",
    context=True,
)
def menu(site: CallSite, text: str, choices: Any, given: dict[str, Any] | None = None) -> Any:
    default = check_options("prompt::menu", given or {}, "default").get("default")
    if isinstance(choices, list):
        choices = {str(number): item for number, item in enumerate(choices, 1)}
        default = next((key for key, item in choices.items() if item == default), default)
    if default is not None and default not in list(choices):
        raise PuppetError("The default of 'prompt::menu' is not in its menu")
    lines = "".join(f"({key}) {to_string(item)}\n" for key, item in choices.items())
    while (answer := _ask(site, lines + text, default)) not in choices:
        lines = f"Choose one of {', '.join(choices)}.\n"
    return choices[answer]
