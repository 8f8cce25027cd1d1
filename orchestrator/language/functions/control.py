"""Functions that log, fail, leave a body early, or reach other functions and variables by name."""

import re
from typing import Any, NoReturn

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.dispatch import Next, Return
from orchestrator.language.evaluation.function import Block, BreakSignal
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.functions.registry import function
from orchestrator.language.secret_flow import shown_text
from orchestrator.language.values import Deferred, PuppetError

_VARIABLE_AND_PATH = re.compile(r"((?:::)?(?:\w+::)*\w+)(?:\.(.*))?", re.DOTALL)


def _declare_logger(level: str) -> None:
    @function(level, context=True, pure=True)
    def log(site: CallSite, *values: Any) -> None:
        site.log(level, " ".join(map(shown_text, values)))


for _level in ("debug", "info", "notice", "warning", "err", "alert", "emerg", "crit"):
    _declare_logger(_level)


@function("fail", pure=True)
def fail(*values: Any) -> NoReturn:
    raise PuppetError(" ".join(map(shown_text, values)) or "fail() was called")


@function("break", "", pure=True)
def break_() -> NoReturn:
    raise BreakSignal


@function("next", "Any?", context=True, pure=True)
def next_(site: CallSite, value: Any = None) -> NoReturn:
    raise Next(value, site.token)


@function("return", "Any?", context=True, pure=True)
def return_(site: CallSite, value: Any = None) -> NoReturn:
    raise Return(value, site.token)


@function("call", "String, Any*", context=True, block="optional", pure=True)
def call(site: CallSite, name: str, *arguments: Any, block: Block | None = None) -> Any:
    return site.call(name.removeprefix("::"), *arguments, block=block)


@function("call", "Deferred", context=True, pure=True)
def call_deferred(site: CallSite, value: Any) -> Any:
    if isinstance(value, list):
        return [call_deferred(site, item) for item in value]
    if isinstance(value, dict):
        return {key: call_deferred(site, item) for key, item in value.items()}
    if not isinstance(value, Deferred):
        return value
    arguments = call_deferred(site, value.arguments)
    if value.name.startswith("$"):
        return site.call("dig", site.variable(value.name[1:]), *arguments)
    return site.call(value.name, *arguments)


@function("getvar", "String, Any?", context=True, block="optional", pure=True)
def getvar(site: CallSite, path: str, default: Any = None, block: Block | None = None) -> Any:
    match = _VARIABLE_AND_PATH.fullmatch(path)
    if match is None:
        raise PuppetError(f"'getvar' expects a variable's name and an optional .path, got '{path}'")
    site.host.reader = site.token
    value = site.scope.lookup(match[1])
    if value is UNSET:
        return default
    return site.call("get", value, match[2], default, block=block) if match[2] else value
