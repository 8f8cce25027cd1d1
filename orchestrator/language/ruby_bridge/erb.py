"""Renders ERB templates."""

import re
from functools import lru_cache
from typing import Any

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.scope import PENDING, Scope
from orchestrator.language.ruby_bridge.questions import Questions, visible_variables
from orchestrator.language.ruby_bridge.session import Session, with_ruby
from orchestrator.language.values import PuppetError

# With any of these, a template can reach variables that its text does not name.
_REFLECTION = re.compile(r"instance_variable|binding|eval\b|instance_exec|\bself\b")


@lru_cache(maxsize=4096)
def _named_variables(source: str) -> frozenset[str] | None:
    return None if _REFLECTION.search(source) else frozenset(re.findall(r"@(\w+)", source))


@lru_cache(maxsize=4096)
def _named_facts(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"""facts['"\])]*\[['"](\w+)""", source))


def _variables(source: str, innermost: Scope) -> dict[str, Any]:
    names = _named_variables(source)
    if names is None:
        return visible_variables(innermost)
    found: dict[str, Any] = {}
    scope: Scope | None = innermost
    while scope:
        found = {name: scope.variables[name] for name in scope.variables.keys() & names} | found
        scope = scope.outer
    innermost.compilation.unset_names.update(dict.fromkeys(sorted(names - found.keys())))
    return {name: v for name, v in found.items() if v is not None and v is not PENDING}


def _rebind(scope: Scope, name: str, value: Any) -> None:
    """Follows `@list << item` and its kin. The old value stays whole: other hosts may share it."""
    while name not in scope.variables and scope.outer:
        scope = scope.outer
    old, scope.variables[name] = scope.variables[name], value
    settings = scope.container.resource.settings
    if name in settings and settings[name].value is old:
        settings[name] = settings[name]._replace(value=value)


def render(site: CallSite, source: str, path: str | None) -> str:
    """`path` is None for an inline template."""
    subject = f"The template {path}" if path else "The inline template"

    def work(session: Session) -> Any:
        questions = Questions(session, site)
        known = session.process.templates
        is_new = (path, source) not in known
        number = known.setdefault((path, source), len(known))
        found = _variables(source, site.scope).items()
        variables = [[name, session.wire.share(value)] for name, value in found]
        definition = [source, path] if is_new else None
        return questions.request(subject, "render", number, definition, questions.scope, variables)

    compilation = site.scope.compilation
    missing = (name for name in _named_facts(source) if name not in site.variable("facts"))
    compilation.unset_names.update(dict.fromkeys(sorted(missing)))
    text, changed = with_ruby(subject, compilation, compilation.loader.modules, work)
    if not isinstance(text, str):
        raise PuppetError(f"{subject} did not produce UTF-8 text")
    for name, value in changed:
        _rebind(site.scope, name, value)
    return text
