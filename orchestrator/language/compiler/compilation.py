"""One host's compilation, in Puppet's order of evaluation.

Top-level code runs first, then the node definition. Classes are evaluated where they are declared.
Collectors and the bodies of defined types then take turns until neither finds more to do.
Arrows and overrides of resources declared later are applied last.
"""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from orchestrator.errors import InputError
from orchestrator.language import limits, types
from orchestrator.language.compiled import Catalog, Message, TypeSignature
from orchestrator.language.compiler import containers, finishing, host_gaps
from orchestrator.language.compiler.collectors import Collector
from orchestrator.language.compiler.declared import (
    Declared,
    Reference,
    Setting,
    capitalise,
    expand_tag,
)
from orchestrator.language.compiler.host import Host
from orchestrator.language.compiler.loader import Loader, Origin
from orchestrator.language.compiler.relationships import Arrow
from orchestrator.language.compiler.table import ResourceTable
from orchestrator.language.compiler.top_scope import settings_variables
from orchestrator.language.evaluation.dispatch import Jump, error_at, evaluate
from orchestrator.language.evaluation.scope import Container, Scope
from orchestrator.language.functions import registry
from orchestrator.language.functions.registry import BreakSignal, Function
from orchestrator.language.gaps import Gap, GapError, GapSettings
from orchestrator.language.resource_types import CORE_TYPES
from orchestrator.language.secret_flow import remember
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import Token
from orchestrator.language.values import PuppetError, Type
from orchestrator.secrecy import Secrets

if TYPE_CHECKING:
    from orchestrator.language.hiera.search import Search

# Importing these registers their handlers with `evaluate`.
for _handlers in ("access", "calls", "expressions", "operators", "resources", "templates"):
    import_module(f"orchestrator.language.evaluation.{_handlers}")

_MAX_ROUNDS = 1000
_MAX_RESOURCES = 200_000


class Compilation:
    most_calls: float = limits.MOST_CALLS

    def __init__(
        self, node: str, loader: Loader, start_hiera: Callable[[], "Search"], settings: GapSettings
    ) -> None:
        self.settings = settings
        self.secrets = Secrets()
        self._gaps: dict[str, Gap] = {}
        self._node = node
        self._calls = 0
        self.host = Host(node, None, {})
        self.loader = loader
        self._start_hiera = start_hiera
        self.resources = ResourceTable()
        self.collectors: list[Collector] = []
        self.arrows: list[Arrow] = []
        self.to_realize: list[tuple[Reference, Token | None]] = []
        self.classes = ["settings"]
        self.node_scope: Scope | None = None
        self.tags: dict[str, None] = {"settings": None}
        self.messages: list[Message] = []
        self._warned: set[tuple[str, Token | None]] = set()
        self._types: dict[str, Type] = {}
        self._unevaluated: list[Declared] = []
        self._late_overrides: list[tuple[Reference, dict[str, Setting], Origin, Token]] = []

        origin = Origin("", "")
        main = Declared("Class", "main", "unknown", origin, origin, evaluated=True)
        stage = Declared("Stage", "main", "compilable_type", CORE_TYPES["stage"], origin)
        settings_class = Declared("Class", "Settings", "unknown", origin, origin, evaluated=True)
        settings_class.add_tags(["settings"], None)
        for resource in (stage, settings_class, main):
            self.resources.add(resource)
        self.resources.children[stage] = {settings_class: None, main: None}
        self.top = Scope(self, Container(main, origin, None))
        self.class_scopes = {"": self.top, "settings": self.top.local()}
        self.class_scopes["settings"].variables = settings_variables(
            node, loader.modules.modulepath
        )

    @cached_property
    def hiera(self) -> "Search":
        return self._start_hiera()

    def run(self, host: Host) -> Catalog:
        with self.secrets.hidden_in_errors():
            return self._run(host)

    def _run(self, host: Host) -> Catalog:
        self.host = host
        for name in host.hidden:
            self.warn(f"The variable '{name}' is hidden by a fact or built-in variable", None)
        try:
            for program in self.loader.programs:
                self._evaluate_top_level(program)
            containers.evaluate_node(self._node, self.top)
            self._generate()
            for arrow in self.arrows:
                arrow.apply(self.resources)
            self._settle_leftovers()
            resources, edges = finishing.finish(self.resources, self.top.container.resource)
        except InputError as error:
            # An undef that stood in for a missing value is the likely cause.
            gaps = self._all_gaps()
            if gaps and self.settings.stop:
                raise GapError.of(gaps, then=error) from None
            if gaps:
                error.hint = "\n".join(filter(None, [error.hint, str(GapError.of(gaps))]))
            raise
        self.report_gaps()
        for resource in resources if self.secrets else ():
            remember([resource.ref, resource.parameters], self.secrets)
        messages = [each._replace(text=self.secrets.text(each.text)) for each in self.messages]
        return Catalog(
            self._node, resources, edges, self.classes, list(self.tags), messages, self.secrets
        )

    def note_gap(self, gap: Gap) -> None:
        """Evaluation goes on, so that the user learns of all gaps at once."""
        self._gaps.setdefault(gap.cause, gap)

    def report_gaps(self) -> None:
        gaps = self._all_gaps()
        if gaps and self.settings.stop:
            raise GapError.of(gaps)
        for cause, way_forward, position in gaps:
            self.messages.append(Message("warning", f"{cause}. {way_forward}", position))

    def _all_gaps(self) -> list[Gap]:
        return [*host_gaps.find_gaps(self.host, self.loader.modules.paths), *self._gaps.values()]

    def log(self, level: str, text: str, token: Token | None) -> None:
        self.messages.append(Message(level, text, token.position if token else None))

    def warn(self, text: str, token: Token | None) -> None:
        """Log a warning, once however often its code runs."""
        if (text, token) not in self._warned:
            self._warned.add((text, token))
            self.log("warning", text, token)

    def count_call(self) -> None:
        self._calls += 1
        if self._calls > self.most_calls:
            raise PuppetError(
                f"Blocks, functions and templates are called more than {self.most_calls:,} times",
                hint="Does a loop or a recursion have no end?",
            )

    def find_function(self, name: str) -> Function | None:
        return registry.find_function(name)

    def function_names(self) -> list[str]:
        return registry.function_names()

    def apply_block(self, node: nodes.Apply, scope: Scope) -> Any:
        raise PuppetError("An apply() block works only in a plan")

    def add_class(self, name: str) -> None:
        self.classes.append(name)
        self.tags |= expand_tag(name)

    def is_tagged(self, tag: str, scope: Scope) -> bool:
        return tag in self.tags or scope.container.resource.is_tagged(tag)

    def find_type(self, name: str) -> Type | None:
        if name not in self._types:
            found = types.by_name(name) or self._load_type(name.removeprefix("::").lower())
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

    def declare(
        self,
        type_name: str,
        title: Any,
        settings: dict[str, Setting],
        scope: Scope,
        token: Token | None,
        *,
        virtual: bool = False,
        exported: bool = False,
    ) -> Declared:
        if not isinstance(title, str) or not title:
            got = "an empty string" if title == "" else types.label(title)
            raise error_at(token, f"A resource's title must be a non-empty String, got {got}")
        if len(title) > limits.LONGEST_TITLE:
            raise error_at(token, f"This title is longer than {limits.LONGEST_TITLE >> 20} MiB")
        schema: TypeSignature | Origin | None
        if type_name == "class":
            if virtual:
                raise error_at(token, "A class cannot be virtual or exported")
            schema = containers.find_class(title, scope, token)
            title, kind = capitalise(schema.name), "class"
            if schema.base:
                containers.ensure_class(schema.base, scope, token)
        elif schema := self.loader.resource_type(type_name):
            kind = "defined_type" if isinstance(schema, Origin) else "compilable_type"
        else:
            raise self.loader.not_found("resource type", type_name, token)
        if exported:
            self.warn("Exported resources are not stored, so no other host can collect this", token)
        origin = scope.container.origin
        resource = Declared(
            capitalise(type_name), title, kind, schema, origin, scope, token, virtual, exported
        )
        for setting in [*settings.values(), *scope.container.defaults_for(resource.type)]:
            if setting.name not in resource.settings:
                resource.put(setting)
        self.add(resource, scope)
        if kind == "class":
            containers.evaluate_container(resource)
        return resource

    def add(self, resource: Declared, scope: Scope) -> None:
        if len(self.resources.in_order) >= _MAX_RESOURCES:
            message = f"The catalog has more than {_MAX_RESOURCES} resources"
            raise error_at(resource.token, message, "Does a defined type declare itself?")
        self.resources.add(resource)
        if resource.type in ("Class", "Node"):
            self.tags |= resource.tags
        if resource.type == "Class":
            return
        if resource.get("stage") is not None:
            raise error_at(resource.token, f"Only classes can set 'stage'; {resource.ref} cannot")
        if resource.type != "Stage":
            self.resources.children[scope.container.resource][resource] = None
        if resource.kind == "defined_type":
            self._unevaluated.append(resource)

    def override(
        self, reference: Reference, settings: dict[str, Setting], origin: Origin, token: Token
    ) -> None:
        resource = self.resources.find(reference)
        if resource is None:
            self._late_overrides.append((reference, settings, origin, token))
            return
        if resource.evaluated:
            self.warn(f"{resource.ref} is overridden after its body was evaluated", token)
        resource.override(settings.values(), origin, token)

    def _evaluate_top_level(self, program: nodes.Program) -> None:
        try:
            evaluate(program.body, self.top)
        except Jump as jump:
            raise error_at(jump.token, "There is nothing to leave at the top level") from None
        except BreakSignal:
            raise error_at(program.token, "break() is called outside an iteration") from None

    def _generate(self) -> None:
        for _ in range(_MAX_ROUNDS):
            collected = self._collect()
            ready = [resource for resource in self._unevaluated if not resource.virtual]
            self._unevaluated = [resource for resource in self._unevaluated if resource.virtual]
            for resource in ready:
                containers.evaluate_container(resource)
            if not collected and not ready:
                return
        raise error_at(
            self.resources.in_order[-1].token,
            f"Defined types are nested more than {_MAX_ROUNDS} deep",
            "Does a defined type declare itself without end?",
        )

    def _collect(self) -> bool:
        waiting, self.to_realize = self.to_realize, []
        for reference, token in waiting:
            if resource := self.resources.find(reference):
                resource.virtual = False
            else:
                self.to_realize.append((reference, token))
        progress = len(self.to_realize) < len(waiting)
        for collector in self.collectors:
            for resource in collector.collect(self.resources):
                progress = True
                if collector.overrides:
                    origin = collector.container.origin
                    origin.may_override = True
                    self.override(resource.reference, collector.settings(), origin, collector.token)
        return progress

    def _settle_leftovers(self) -> None:
        for reference, settings, origin, token in self._late_overrides:
            if self.resources.find(reference) is None:
                raise error_at(token, f"Could not find resource {reference.ref} for overriding")
            self.override(reference, settings, origin, token)
        if self.to_realize:
            missing = ", ".join(reference.ref for reference, _ in self.to_realize)
            raise error_at(self.to_realize[0][1], f"Failed to realize virtual resources {missing}")
