"""Building one host's catalog, in Puppet's order of evaluation.

Top-level code runs first, then the node definition. Classes are evaluated where they are declared.
Collectors and the bodies of defined types then take turns until neither finds more to do.
Arrows and overrides of resources declared later are applied last.
"""

from typing import Any

from orchestrator.errors import InputError
from orchestrator.language import limits, types
from orchestrator.language.compiled import Catalog, Imports, Resource, TypeSignature
from orchestrator.language.compiler import bodies, finishing, statements
from orchestrator.language.compiler.collectors import Collector
from orchestrator.language.compiler.container import Container, container_of
from orchestrator.language.compiler.importer import Importer
from orchestrator.language.compiler.relationships import Arrow, OpenBarrier
from orchestrator.language.compiler.resources import (
    AttributeValue,
    OpenResource,
    Reference,
    expand_tag,
)
from orchestrator.language.compiler.table import ResourceTable
from orchestrator.language.diagnostics import Code
from orchestrator.language.evaluation.dispatch import Jump, error_at, evaluate
from orchestrator.language.evaluation.evaluator import Evaluator
from orchestrator.language.evaluation.function import BreakSignal
from orchestrator.language.evaluation.loader import Origin
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.resource_types import CORE_TYPES
from orchestrator.language.secret_flow import remember
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import Token
from orchestrator.language.types.references import capitalise
from orchestrator.language.values import PuppetError
from orchestrator.suspects import is_name_of_secret, suspects_in, with_encodings

_MAX_ROUNDS = 1000
_MAX_RESOURCES = 200_000


class CatalogBuilder:
    def __init__(
        self, evaluator: Evaluator, imports: Imports | None = None, *, with_barriers: bool = False
    ) -> None:
        """Without `imports`, nobody can tell what other hosts export.

        A catalog `with_barriers` runs as Puppet's does, but lacks some `before` and `notify`.
        """
        self._barriers: list[OpenBarrier] | None = [] if with_barriers else None
        self.importer = None if imports is None else Importer(self, imports, evaluator)
        # Known as soon as all are declared, even if compiling fails after that.
        self.exports: list[Resource] | None = None
        self._evaluator = evaluator
        self._loader = evaluator.loader
        self.resources = ResourceTable()
        self.collectors: list[Collector] = []
        self.arrows: list[Arrow] = []
        self.to_realize: list[tuple[Reference, Token | None]] = []
        self.classes = ["settings"]
        self.tags: dict[str, None] = {"settings": None}
        self._unevaluated: list[OpenResource] = []
        self._late_overrides: list[tuple[Reference, dict[str, AttributeValue], Origin, Token]] = []

        origin = Origin("", "")
        main = OpenResource("Class", "main", "unknown", origin, origin, evaluated=True)
        stage = OpenResource("Stage", "main", "compilable_type", CORE_TYPES["stage"], origin)
        settings_class = OpenResource(
            "Class", "Settings", "unknown", origin, origin, evaluated=True
        )
        settings_class.add_tags(["settings"], None)
        for resource in (stage, settings_class, main):
            self.resources.add(resource)
        self.resources.children[stage] = {settings_class: None, main: None}
        evaluator.resources = self
        evaluator.top.container = Container(self, main, origin, None)

    def build(self) -> Catalog:
        with self._evaluator.secrets.hidden_in_errors():
            try:
                catalog = self._build()
            except InputError as error:
                self._evaluator.conclude(error)
                raise
            self._evaluator.conclude()
        secrets = catalog.secrets
        for resource in [*catalog.resources, *(self.exports or ())] if secrets else ():
            remember([resource.ref, resource.parameters], secrets)
        messages = self._evaluator.messages
        catalog.messages = [each._replace(text=secrets.text(each.text)) for each in messages]
        return catalog

    def release(self) -> None:
        """As `Evaluator.release`. The catalog and the exports stay whole."""
        self._evaluator.release()
        vars(self).clear()

    def _build(self) -> Catalog:
        evaluator, host = self._evaluator, self._evaluator.host
        for name in host.hidden:
            text = f"The variable '{name}' is hidden by a fact or built-in variable"
            evaluator.report(Code.HIDDEN_VARIABLE, text, None)
        for program in self._loader.programs:
            self._evaluate_top_level(program)
        bodies.evaluate_node(host.name, evaluator.top)
        self._declare_classifiers_classes()
        self._generate()
        main = container_of(evaluator.top).resource
        try:
            for arrow in self.arrows:
                arrow.apply(self.resources, self._barriers)
            self._settle_leftovers()
            resources, edges, barriers = finishing.finish(
                self.resources, main, self._barriers or []
            )
        except InputError:
            # The code may refer to what has yet to be collected.
            if self.importer and self.importer.wanted:
                self.exports = self._exports()
            raise
        self.exports = self._exports()
        return Catalog(
            host.name,
            resources,
            edges,
            self.classes,
            list(self.tags),
            secrets=evaluator.secrets,
            environment=host.server.environment,
            barriers=barriers,
        )

    def _exports(self) -> list[Resource]:
        """Each takes along the suspects in it, whose names its collector does not see."""
        suspects = self._evaluator.secrets.suspects
        facts, variables = self._evaluator.host.given
        named = {name: value for name, value in facts.items() if is_name_of_secret(name)}
        suspects |= suspects_in([named, variables])
        if exports := finishing.exports(self.resources):
            for resource in self.resources.in_order:
                for name, setting in resource.attributes.items():
                    if is_name_of_secret(name):
                        suspects |= suspects_in(setting.value, is_secret=True)
        for export in exports if suspects else ():
            texts = suspects_in([export.title, export.parameters], is_secret=True)
            export.suspects = frozenset(
                each
                for each in suspects
                if any(form in text for form in with_encodings(each) for text in texts)
            )
        return exports

    def evaluate(self, node: nodes.Node, scope: Scope) -> Any:
        return statements.HANDLERS[type(node)](node, scope)

    def attributes(self, reference: Any, names: list[Any]) -> list[Any]:
        resource = self.resources.find(reference)
        if resource is None:
            raise PuppetError(f"Resource not found: {reference.ref}")
        for name in names:
            if not isinstance(name, str) or not resource.accepts(name):
                raise PuppetError(f"The resource {resource.ref} has no parameter named '{name}'")
        return [resource.get(name) for name in names]

    def add_class(self, name: str) -> None:
        self.classes.append(name)
        self.tags |= expand_tag(name)

    def is_tagged(self, tag: str, scope: Scope) -> bool:
        return tag in self.tags or container_of(scope).resource.is_tagged(tag)

    def declare(
        self,
        type_name: str,
        title: Any,
        settings: dict[str, AttributeValue],
        scope: Scope,
        token: Token | None,
        *,
        virtual: bool = False,
        exported: bool = False,
    ) -> OpenResource:
        if not isinstance(title, str) or not title:
            got = "an empty string" if title == "" else types.label(title)
            raise error_at(token, f"A resource's title must be a non-empty String, got {got}")
        if len(title) > limits.LONGEST_TITLE:
            raise error_at(token, f"This title is longer than {limits.LONGEST_TITLE >> 20} MiB")
        schema: TypeSignature | Origin | None
        if type_name == "class":
            if virtual:
                raise error_at(token, "A class cannot be virtual or exported")
            schema = bodies.find_class(title, scope, token)
            title, kind = capitalise(schema.name), "class"
            if schema.base:
                bodies.ensure_class(schema.base, scope, token)
        elif schema := self._loader.resource_type(type_name):
            kind = "defined_type" if isinstance(schema, Origin) else "compilable_type"
        else:
            raise self._loader.not_found("resource type", type_name, token)
        container, name = container_of(scope), capitalise(type_name)
        resource = OpenResource(
            name, title, kind, schema, container.origin, scope, token, virtual, exported
        )
        resource.attributes.update(settings)
        if tag := settings.get("tag"):
            resource.put(tag)
        for setting in container.defaults_for(name):
            if setting.name not in resource.attributes:
                resource.put(setting)
        self.add(resource, scope)
        if kind == "class":
            bodies.evaluate_container(resource)
        return resource

    def add(self, resource: OpenResource, scope: Scope) -> None:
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
            self.resources.children[container_of(scope).resource][resource] = None
        if resource.kind == "defined_type":
            self._unevaluated.append(resource)

    def override(
        self,
        reference: Reference,
        settings: dict[str, AttributeValue],
        origin: Origin,
        token: Token,
    ) -> None:
        resource = self.resources.find(reference)
        if resource is None:
            self._late_overrides.append((reference, settings, origin, token))
            return
        if resource.evaluated:
            text = f"{resource.ref} is overridden after its body was evaluated"
            self._evaluator.report(Code.LATE_OVERRIDE, text, token)
        resource.override(settings.values(), origin, token)

    def _evaluate_top_level(self, program: nodes.Program) -> None:
        try:
            evaluate(program.body, self._evaluator.top)
        except Jump as jump:
            raise error_at(jump.token, "There is nothing to leave at the top level") from None
        except BreakSignal:
            raise error_at(program.token, "break() is called outside an iteration") from None

    def _declare_classifiers_classes(self) -> None:
        """As in Puppet, those with parameters come first, and all wait for the defined types."""
        evaluator = self._evaluator
        scope, classes = evaluator.node_scope or evaluator.top, evaluator.host.identity.classes
        for name in sorted(classes, key=lambda name: not classes[name]):
            try:
                origin = bodies.find_class(name, scope, None)
                is_new = self.resources.find_class(origin.name) is None
                if classes[name] and not is_new:
                    raise error_at(None, f"Duplicate declaration: the code declares '{name}' too")
                resource = bodies.ensure_class(origin, scope, None)
                for parameter, value in classes[name].items():
                    resource.put(AttributeValue(parameter, value, container_of(scope).origin, None))
            except InputError as error:
                error.message = f"The node classifier gives the class '{name}': {error.message}"
                raise
            self._unevaluated.append(resource)

    def _generate(self) -> None:
        for _ in range(_MAX_ROUNDS):
            collected = self._collect()
            ready = [resource for resource in self._unevaluated if not resource.virtual]
            self._unevaluated = [resource for resource in self._unevaluated if resource.virtual]
            for resource in ready:
                bodies.evaluate_container(resource)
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
            imported = self.importer.collect(collector) if self.importer else []
            for resource in [*imported, *collector.collect(self.resources)]:
                progress = True
                if collector.overrides:
                    origin = collector.container.origin
                    origin.may_override = True
                    self.override(
                        resource.reference, collector.attributes(), origin, collector.token
                    )
        return progress

    def _settle_leftovers(self) -> None:
        for reference, settings, origin, token in self._late_overrides:
            if self.resources.find(reference) is None:
                raise error_at(token, f"Could not find resource {reference.ref} for overriding")
            self.override(reference, settings, origin, token)
        if self.to_realize:
            missing = ", ".join(reference.ref for reference, _ in self.to_realize)
            raise error_at(self.to_realize[0][1], f"Failed to realize virtual resources {missing}")
