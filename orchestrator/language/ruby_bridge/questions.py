"""What Ruby code may ask of the scope that called it."""

import re
from functools import lru_cache
from typing import Any

import msgspec

from orchestrator.errors import InputError
from orchestrator.language import types
from orchestrator.language.catalog_json import value_to_data
from orchestrator.language.compiler.container import builder_of, container_of
from orchestrator.language.compiler.resources import reference_to, to_reference
from orchestrator.language.diagnostics import Code
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.lookup_context import LookupContext
from orchestrator.language.evaluation.scope import PENDING, UNSET, Scope
from orchestrator.language.ruby_bridge.conversation import Conversation, RubyFailure
from orchestrator.language.secret_flow import Derivation
from orchestrator.language.types.references import capitalise
from orchestrator.language.types.wrappers import elements
from orchestrator.language.values import ObjectValue, PuppetError, Type

_STRING = re.compile(r"'([^'\n]*)'" r'|"([^"\n]*)"')


def visible_variables(scope: Scope) -> dict[str, Any]:
    """Every variable that has a value other than undef."""
    if scope.outer:
        outer = visible_variables(scope.outer)
    else:
        host = scope.evaluator.host
        outer = {name: host.variable(name, (), None) for name in host.variable_names()}
    merged = outer | scope.variables
    return {name: v for name, v in merged.items() if v is not None and v is not PENDING}


@lru_cache(maxsize=4096)
def _strings_in(code: str) -> list[str]:
    return [one or other for one, other in _STRING.findall(code)]


class _RubyBlock(msgspec.Struct):
    questions: "Questions"
    number: int
    arity: int

    def accepts(self, count: int) -> bool:
        return count == self.arity

    def __call__(self, *arguments: Any) -> Any:
        encoded = self.questions.encode(list(arguments))
        return self.questions.request("A block", "yield", self.number, encoded)


class Questions:
    """Each `ask_` method answers one question. A `scope` is the number of a held call site."""

    def __init__(self, conversation: Conversation, site: CallSite, code: str) -> None:
        """`code` is the Ruby that will run; its own words and strings are no secrets."""
        self._derivation = Derivation(site.secrets, code, _strings_in(code))
        self.conversation = conversation
        self._wire = conversation.wire
        self._site = site
        self._evaluator = site.evaluator
        self.scope = self._wire.hold(site)

    def request(self, subject: str, *message: Any) -> Any:
        try:
            reply = self.conversation.request(subject, list(message), self._answer)
        except RubyFailure as failure:
            if self._derivation.has_secret:
                self._derivation.made_text(failure.quoted_data)
            raise
        return self._derivation.made(self._wire.decode(reply))

    def encode(self, value: Any) -> Any:
        self._derivation.give(value, is_opaque=True)
        return self._wire.encode(value)

    def share(self, value: Any) -> Any:
        self._derivation.give(value, is_opaque=True)
        return self._wire.share(value)

    def _answer(self, name: str, arguments: list[Any]) -> Any:
        self._evaluator.host.reader = self._site.token
        return getattr(self, f"ask_{name}")(*self._wire.decode(arguments))

    def _at(self, scope: int | None) -> CallSite:
        """Without a number, top scope."""
        if scope is None:
            return CallSite(self._evaluator.top, self._site.token)
        site: CallSite = self._wire.held(scope)
        return site

    def ask_variable(self, scope: int | None, name: str) -> Any:
        value = self._at(scope).scope.lookup(name)
        if value is UNSET:
            self._evaluator.report_unknown_variable(name, self._site.token, None)
            return None
        return self.share(value)

    def ask_note_read(self, watched: int, key: str | None) -> None:
        if key is None:
            self._wire.held(watched).note_listed()
        else:
            self._wire.held(watched).note_key(key)

    def ask_exists(self, scope: int | None, name: str) -> bool:
        return self._at(scope).scope.lookup(name) is not UNSET

    def ask_bound(self, scope: int | None, name: str) -> bool:
        """Whether this very scope has the variable, and not one around it."""
        own = self._at(scope).scope
        return name in own.variables or (own.outer is None and self.ask_exists(scope, name))

    def ask_facts(self) -> Any:
        own = self._evaluator.dialect.own_facts()
        return self.ask_variable(None, "facts") if own is None else self.share(own)

    def ask_method(self, value: Any, name: str) -> bool:
        return isinstance(value, ObjectValue) and value.method(name) is not None

    def ask_variables(self, scope: int | None) -> list[Any]:
        found = visible_variables(self._at(scope).scope)
        return [[name, self.share(value)] for name, value in found.items()]

    def ask_assign(self, scope: int | None, name: str, value: Any) -> None:
        self._at(scope).scope.assign(name, self._derivation.made(value))

    def ask_call(
        self,
        scope: int | None,
        name: str,
        arguments: list[Any],
        block: list[int] | None,
        legacy: bool,
    ) -> Any:
        given = _RubyBlock(self, *block) if block else None
        site = self._at(scope)
        try:
            made = self._derivation.made(arguments)
            return self.encode(site.call(name, *made, block=given, legacy=legacy))
        except InputError as error:
            if site.token is None or error.position != site.token.position:
                raise
            # Raised anew, it gains the line of Ruby that made the call.
            hint = (error.hint or "").removeprefix(site.token.source.excerpt(site.token.offset))
            raise PuppetError(f"{error.message}. {hint.strip()}".rstrip(". ")) from None

    def ask_yield(self, block: int, arguments: list[Any]) -> Any:
        return self.encode(self._wire.held(block)(*self._derivation.made(arguments)))

    def ask_has_function(self, name: str) -> bool:
        return self._evaluator.has_function(name)

    def ask_log(self, level: str, text: str) -> None:
        if self._derivation.has_secret:
            self._derivation.made_text(text)
        if level == "warning":
            self._evaluator.report(Code.RUBY_WARNING, text, self._site.token)
        else:
            self._site.log(level, text)

    def ask_context(self, method: str, arguments: list[Any]) -> Any:
        context, *rest = arguments
        return self.encode(self._site.call(method, context, *self._derivation.made(rest)))

    def ask_explain(self, context: LookupContext, text: str) -> None:
        if self._derivation.has_secret:
            self._derivation.made_text(text)
        if context.explain:
            context.explain(text)

    def ask_check_path(self, context: LookupContext, path: str) -> None:
        if path != context.path:
            self._site.check_path(path)

    def ask_catalog(self) -> list[list[str]]:
        builder = builder_of(self._site.scope)
        return [builder.classes, list(builder.tags)]

    def ask_references(self) -> Any:
        resources = builder_of(self._site.scope).resources.in_order
        return self.encode([[each.type, each.title] for each in resources])

    def ask_items(self, iterable: Any) -> Any:
        return self.encode(list(elements(iterable) or ()))

    def ask_rich_data(self, value: Any) -> Any:
        return self.encode(value_to_data(value, reveal=True))

    def ask_container(self, scope: int | None) -> list[Any]:
        container = container_of(self._at(scope).scope)
        resource = container.resource
        return [container.origin.name, container.origin.module, resource.type, resource.title]

    def ask_resource(self, kind: Any, title: str | None) -> Any:
        reference = to_reference(kind) if title is None else reference_to(capitalise(kind), title)
        found = builder_of(self._site.scope).resources.find(reference) if reference else None
        if found is None:
            return None
        parameters = {name: setting.value for name, setting in found.attributes.items()}
        return self.encode([found.type, found.title, parameters, list(found.tags)])

    def ask_defaults(self, scope: int | None, kind: str) -> Any:
        defaults = container_of(self._at(scope).scope).defaults_for(capitalise(kind))
        return self.encode({each.name: each.value for each in reversed(defaults)})

    def ask_position(self) -> list[Any]:
        return list(self._site.token.position[:2]) if self._site.token else []

    def ask_module(self, name: str) -> str | None:
        path = self._site.module_path(name)
        return str(path) if path else None

    def ask_file(self, folder: str, name: str) -> str | None:
        path = self._site.find_file(folder, name)
        return str(path) if path else None

    def ask_type(self, text: str) -> Any:
        return self.encode(types.parse(text, self._site.find_type))

    def ask_mismatch(self, expected: Any, value: Any) -> str | None:
        if not isinstance(expected, Type):
            raise PuppetError(f"expected a type, got {types.label(expected)}")
        return None if expected.is_instance(value) else types.mismatch(expected, value)
