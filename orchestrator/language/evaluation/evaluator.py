"""The state of one evaluation: of a host's manifests, or of a plan."""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module

from orchestrator.errors import InputError
from orchestrator.language import types
from orchestrator.language.compiled import CompileMessage
from orchestrator.language.diagnostics import (
    ERRORS_IN_PUPPET_8,
    GAPS,
    Code,
    Diagnostic,
    EvaluationSettings,
    GapError,
    Severity,
)
from orchestrator.language.evaluation.dispatch import CompileError, error_at, evaluate
from orchestrator.language.evaluation.interfaces import Data, Dialect, Resources, Ruby
from orchestrator.language.evaluation.loader import Loader
from orchestrator.language.evaluation.queries import AskQuery, refuse_queries
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.host.built_ins import settings_variables
from orchestrator.language.host.gaps import find_gaps, is_unresolved_fact
from orchestrator.language.host.inputs import HostInputs
from orchestrator.language.secret_flow import remember
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import Token
from orchestrator.language.types.references import capitalise
from orchestrator.language.values import PuppetError, Type
from orchestrator.secrecy import Secrets

# Importing these registers their handlers with `evaluate`.
for _handlers in ("access", "calls", "expressions", "operators", "templates"):
    import_module(f"orchestrator.language.evaluation.{_handlers}")


class Evaluator:
    # Set by whoever runs the code, before it does.
    resources: Resources

    def __init__(
        self,
        host: HostInputs,
        loader: Loader,
        dialect: Dialect,
        settings: EvaluationSettings,
        open_data: Callable[[], Data],
        ruby: Ruby,
    ) -> None:
        self.host = host
        self.loader = loader
        self.dialect = dialect
        self.settings = settings
        self.ruby = ruby
        self.ask_query: AskQuery = refuse_queries
        self.secrets = Secrets()
        remember(host.given, self.secrets)
        self.messages: list[CompileMessage] = []
        self.on_message: Callable[[CompileMessage], None] = self.messages.append
        # False once something was used that may differ next time, such as the clock.
        self.is_pure = True
        self.top = Scope(self, None)
        self.node_scope: Scope | None = None
        self.class_scopes = {"": self.top, "settings": self.top.local()}
        self.class_scopes["settings"].variables = settings_variables(
            host.name, loader.modules.modulepath, host.server
        )
        # The values of constant type expressions: for this evaluation, and for all hosts.
        self.declared_types: dict[nodes.Node, Type] = {}
        self.built_in_types = loader.modules.built_in_types[type(dialect)]
        self._open_data = open_data
        self._calls = 0
        self._types: dict[str, Type] = {}
        self._reported: dict[Diagnostic, None] = {}

    @cached_property
    def data(self) -> Data:
        return self._open_data()

    def log(self, level: str, text: str, token: Token | None) -> None:
        self.on_message(CompileMessage(level, text, token.position if token else None))

    def report(
        self, code: Code, cause: str, token: Token | None, way_forward: str | None = None
    ) -> None:
        is_error = self.settings.severity(code) is Severity.ERROR
        if not is_error and code in ERRORS_IN_PUPPET_8 and self.host.server.major_version >= 8:
            hint = "Puppet 8 makes this an error. With --puppet-version 7 it is only a warning."
            raise error_at(token, f"{cause}. {way_forward}" if way_forward else cause, hint)
        if is_error:
            raise error_at(token, f"{cause}. {way_forward}" if way_forward else cause)
        self.add(Diagnostic(code, cause, way_forward, token.position if token else None))

    def report_unknown_variable(self, name: str, token: Token | None, hint: str | None) -> None:
        # A Ruby fact that has not been resolved is a gap, and is reported as that.
        if not is_unresolved_fact(name.removeprefix("::"), self.host, self.loader.modules):
            self.report(Code.UNKNOWN_VARIABLE, f"Unknown variable: '{name}'", token, hint)

    def add(self, diagnostic: Diagnostic) -> None:
        """Once, however often its code runs."""
        if diagnostic in self._reported:
            return
        self._reported[diagnostic] = None
        match self.settings.severity(diagnostic.code):
            case Severity.WARNING:
                self.on_message(
                    CompileMessage("warning", diagnostic.text, diagnostic.position, diagnostic.code)
                )
            case Severity.ERROR:
                raise CompileError(diagnostic.text, diagnostic.position)

    def conclude(self, failure: InputError | None = None) -> None:
        """Raise the deferred errors. If evaluation has failed, a gap is the likely cause."""
        for gap in find_gaps(self.host, self.loader.modules):
            self.add(gap)
        severity = self.settings.severity
        errors = [each for each in self._reported if severity(each.code) is Severity.DEFERRED_ERROR]
        if errors:
            raise GapError.of(errors, then=failure) from None
        if failure and (gaps := [each for each in self._reported if each.code in GAPS]):
            failure.hint = "\n".join(filter(None, [failure.hint, str(GapError.of(gaps))]))

    def release(self) -> None:
        """Ends the evaluation. Without its cycles, most of it is freed at once and cheaply."""
        self.class_scopes, self.node_scope = {"": self.top}, None
        self.top.container = None
        del self.resources

    def count_call(self) -> None:
        self._calls += 1
        if self._calls > (most := self.dialect.most_calls):
            raise PuppetError(
                f"Blocks, functions and templates are called more than {most:,} times",
                hint="Does a loop or a recursion have no end?",
            )

    def has_function(self, name: str) -> bool:
        loader = self.loader
        return bool(
            loader.function(name)
            or self.dialect.find_function(name)
            or loader.modules.ruby_function(name)
        )

    def find_type(self, name: str) -> Type | None:
        if name not in self._types:
            found = (
                self.dialect.find_type(name)
                or types.by_name(name)
                or self._load_type(name.removeprefix("::").lower())
            )
            if found is None:
                return None
            self._types[name] = found
        return self._types[name]

    def _load_type(self, name: str) -> Type | None:
        if alias := self.loader.alias(name):
            return types.Alias(alias.name, lambda: self._resolve_alias(alias))
        if self.loader.resource_type(name) or self.loader.puppet_class(name):
            return types.ResourceType(capitalise(name))
        return None

    def _resolve_alias(self, alias: nodes.TypeAlias) -> Type:
        if isinstance(alias.type, nodes.Hash):
            raise error_at(alias.token, "Object types are not supported")
        resolved = evaluate(alias.type, self.top.local())
        if not isinstance(resolved, Type):
            raise error_at(alias.token, f"{alias.name} must be a type, not {types.label(resolved)}")
        return resolved
