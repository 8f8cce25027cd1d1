"""Renders ERB templates."""

import re
from functools import lru_cache
from typing import Any

from orchestrator.language.compiler.container import Container
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.scope import PENDING, UNSET, Scope
from orchestrator.language.host.inputs import Keys
from orchestrator.language.memo import exact_bytes
from orchestrator.language.ruby_bridge.conversation import Conversation, Talk
from orchestrator.language.ruby_bridge.outcomes import RecordedQuestions, recall
from orchestrator.language.ruby_bridge.questions import Questions, visible_variables
from orchestrator.language.ruby_bridge.wire import Wire
from orchestrator.language.secret_flow import holds_secret
from orchestrator.language.values import PuppetError
from orchestrator.language.values.marks import unmarked
from orchestrator.language.values.watched import WatchedHash

# With any of these, a template can reach variables that its text does not name.
_REFLECTION = re.compile(r"instance_variable|binding|eval\b|instance_exec|\bself\b")
# In "#@name['key']" the brackets are text.
_VARIABLE = re.compile(r"""#@(\w+)|@(\w+)((?:\[(?:'\w+'|"\w+")\])*)""")
_CODE = re.compile(r"<%(?![%#])(.*?)%>", re.DOTALL)


@lru_cache(maxsize=4096)
def _named_variables(source: str) -> list[tuple[str, Keys]] | None:
    """Each with the keys that follow it."""
    if _REFLECTION.search(source):
        return None
    found = _VARIABLE.findall(source)
    return sorted({(bare or name, tuple(re.findall(r"\w+", keys))) for bare, name, keys in found})


@lru_cache(maxsize=4096)
def _names_in_code(source: str) -> list[str]:
    """Without the likes of `root@docker` in the template's text and comments."""
    return sorted({name for code in _CODE.findall(source) for name in re.findall(r"@(\w+)", code)})


def _holder(scope: Scope, name: str) -> Scope:
    """The scope that has the variable, or else top scope."""
    while name not in scope.variables and scope.outer:
        scope = scope.outer
    return scope


def _variables(source: str, innermost: Scope) -> dict[str, Any]:
    names = _named_variables(source)
    if names is None:
        return visible_variables(innermost)
    host = innermost.evaluator.host
    found: dict[str, Any] = {}
    for name, keys in names:
        variables = _holder(innermost, name).variables
        value = variables[name] if name in variables else host.variable(name, keys, UNSET)
        if value is not UNSET:
            found[name] = value
    return {name: v for name, v in found.items() if v is not None and v is not PENDING}


def _rebind(scope: Scope, name: str, value: Any) -> None:
    """Follows `@list << item` and its kin. The old value stays whole: other hosts may share it."""
    scope = _holder(scope, name)
    if name not in scope.variables:
        # It is the host's, and what is read of the copy goes unrecorded.
        scope.evaluator.is_pure = False
    old, scope.variables[name] = scope.variables.get(name, UNSET), value
    if isinstance(scope.container, Container):
        attributes = scope.container.resource.attributes
        if name in attributes and attributes[name].value is old:
            attributes[name] = attributes[name].with_value(value)


def _inputs(
    number: int, source: str, found: dict[str, Any], site: CallSite, wire: Wire
) -> bytes | None:
    """All that a template gets through its variables. None if that cannot be compared."""
    names = _named_variables(source)
    if names is None or (site.secrets and holds_secret(list(found.values()))):
        return None
    collections = [id(value) for value in found.values() if isinstance(value, (list, dict))]
    if any(map(wire.may_differ, collections)):
        return None
    used = dict(found)
    for name, value in found.items():
        if type(value) is WatchedHash:
            ways = (keys for each, keys in names if each == name)
            used[name] = value.guessed, [_follow(value, keys) for keys in ways]
    # Two names for one array are one array in Ruby too.
    return exact_bytes((number, used, list(map(collections.index, collections))))


def _follow(value: Any, keys: Keys) -> tuple[int, Any]:
    for depth, key in enumerate(keys):
        if not isinstance(value, dict):
            return depth, value
        if key not in value:
            return -1 - depth, None
        value = value[key]
    return len(keys), value


def _define(
    conversation: Conversation, site: CallSite, subject: str, source: str, path: str | None
) -> tuple[int, bool]:
    process = conversation.process
    if (path, source) not in process.templates:
        from orchestrator.language.disk_cache import Entry, code_version

        number = len(process.templates)
        questions = Questions(conversation, site, source)
        # Ruby takes longer to judge a template than to compile and render it.
        version = code_version("ruby_bridge/ruby/repeatable.rb", "ruby_bridge/ruby/templates.rb")
        entry = Entry(version, "repeats", source) if version and path else None
        verdict = entry.read() if entry else None
        known = None if verdict is None else verdict == b"yes"
        repeats = questions.request(subject, "define", number, source, path, known)
        if entry and known is None:
            entry.write(b"yes" if repeats else b"no")
        process.templates[path, source] = number, repeats
        if not repeats:
            process.outcomes.clear()
    return process.templates[path, source]


def render(talk: Talk, site: CallSite, source: str, path: str | None) -> str:
    """`path` is None for an inline template."""
    subject = f"The template {path}" if path else "The inline template"

    def work(conversation: Conversation) -> Any:
        number, repeats = _define(conversation, site, subject, source, path)
        if not repeats:
            site.evaluator.is_pure = False
        found = _variables(source, site.scope)
        inputs = _inputs(number, source, found, site, conversation.wire) if repeats else None
        if known := recall(inputs, conversation, site):
            return known.value, ()
        questions = RecordedQuestions(conversation, site, source)
        variables = [[name, questions.share(value)] for name, value in found.items()]
        message = "render", number, questions.scope, variables
        text, changed, left_no_trace = questions.request(subject, *message)
        if left_no_trace:
            conversation.wire.note_unchanged(found.values())
            if inputs:
                questions.keep(inputs, text)
        return text, changed

    site.host.reader = site.token
    for name in _names_in_code(source):
        if name not in _holder(site.scope, name).variables and not site.host.has_variable(name):
            site.host.note_miss(name, surely_a_fact=False)
    text, changed = talk(subject, site.evaluator, work)
    if not isinstance(text, str):
        raise PuppetError(f"{subject} did not produce UTF-8 text")
    for name, value in changed:
        _rebind(site.scope, unmarked(name), value)
    return text
