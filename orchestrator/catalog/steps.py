"""Flattening a checked catalog into the list of steps that a runner takes."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from orchestrator.catalog.auditing import audit_of
from orchestrator.catalog.checked import CheckedCatalog
from orchestrator.catalog.graph import Node, is_container
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.ruby_type import RUBY_PROVIDER, RubyType
from orchestrator.catalog.single_file import SingleFileType
from orchestrator.catalog.types.schedule import schedule_of
from orchestrator.catalog.validation import metaparameter
from orchestrator.errors import Position
from orchestrator.language.compiled import Catalog, Resource
from orchestrator.language.values.marks import is_marked, unmarked
from orchestrator.secrecy import Secrets

if TYPE_CHECKING:
    from orchestrator.catalog.libraries import Libraries


class StepLabel(NamedTuple):
    """What a report needs to know of a step's resource."""

    ref: str  # as it may be shown
    position: Position | None
    loglevel: Any
    why_ruby: str | None = None


class Steps(msgspec.Struct):
    payload: Payload = msgspec.field(default_factory=Payload)
    steps: list[dict[str, Any]] = msgspec.field(default_factory=list)
    labels: list[StepLabel] = msgspec.field(default_factory=list)  # one for each step
    # The source of each single-file type in use, by the name of its module on the target.
    single_files: dict[str, str] = msgspec.field(default_factory=dict)
    secrets: Secrets = msgspec.field(default_factory=Secrets)
    # Files whose diff no resource may show, since one of those that share it keeps a secret there.
    private_paths: list[str] = msgspec.field(default_factory=list)
    # All that can be refreshed, whether or not they have a step.
    refreshable: set[str] = msgspec.field(default_factory=set)
    left_out: int = 0  # how many resources the tags do not select
    # What the Ruby helper is told, if any step needs it.
    ruby: dict[str, Any] | None = None

    @property
    def providers(self) -> frozenset[str]:
        named = frozenset(step["provider"] for step in self.steps if "provider" in step)
        return named | {RUBY_PROVIDER} if self.ruby else named


def flatten_catalog(
    checked: CheckedCatalog, payload: Payload, libraries: Callable[[], "Libraries"]
) -> Steps:
    result = Steps(payload, secrets=checked.catalog.secrets)
    noop = _previewed_only(checked.catalog)
    steps = {node: _step(node.resource, checked, payload) for node in checked.order}
    reasons = {node: _why_ruby(checked, node.resource, step) for node, step in steps.items()}
    uses_ruby = any(reasons.values())
    # Ruby types add edges on the target, after which any step may matter.
    nodes = checked.order if uses_ruby else _worth_sending(checked.order, steps)
    positions = {node: position for position, node in enumerate(nodes)}
    for node in nodes:
        step = steps[node]
        if node.resource in noop and step["role"] != "relay":
            step["noop"] = True
        for successor, refreshes in node.successors.items():
            if successor in positions:
                steps[successor].setdefault("after", []).append(positions[node])
                if refreshes:
                    step.setdefault("notifies", []).append(positions[successor])
        if "provider" in step:
            kind = checked.declared[node.resource].type
            if isinstance(kind, SingleFileType):
                result.single_files[step["provider"]] = kind.source
        result.steps.append(step)
    result.refreshable = {step["ref"] for step in steps.values() if step.get("refreshable")}
    result.left_out = sum(step["role"] == "filtered" for step in steps.values())
    for declared in checked.declared.values():
        for secret in declared.secrets:
            result.secrets.add(secret)
        for value in declared.params.values():
            for text in value if isinstance(value, list) else [value]:
                if isinstance(text, str) and "@" in text:
                    result.secrets.add_logins(text)
        if declared.sensitive or declared.params.get("show_diff") is False:
            result.private_paths += declared.type.claimed_paths(declared)
    for node in nodes:
        resource = node.resource
        ref, loglevel = result.secrets.label(resource.ref), resource.parameters.get("loglevel")
        result.labels.append(StepLabel(ref, resource.position, loglevel, reasons[node]))
    if uses_ruby:
        from orchestrator.catalog.ruby_request import ruby_request

        order = [node.resource for node in nodes]
        result.ruby = ruby_request(checked, order, libraries(), payload)
    return result


def _why_ruby(checked: CheckedCatalog, resource: Resource, step: dict[str, Any]) -> str | None:
    if step["role"] != "apply":
        return None
    if isinstance(kind := checked.declared[resource].type, RubyType):
        return kind.reason
    if "deferred" not in step:
        return None
    called = (name for name, call in step["deferred"].items() if "in_ruby" in call)
    return next((f"its '{name}' defers a Ruby function" for name in called), None)


def _step(resource: Resource, checked: CheckedCatalog, payload: Payload) -> dict[str, Any]:
    declared = checked.declared.get(resource)
    if declared is None and is_container(resource):
        return {"role": "relay"}
    ref = unmarked(resource.ref)
    provider = declared and declared.type.provider(declared)
    if declared is None or provider is None:
        # A type that orch cannot apply has got this far only because tags leave it out.
        return {"role": "relay"} if declared else {"role": "filtered", "ref": ref}
    step: dict[str, Any] = {"role": "filtered", "ref": ref}
    if declared.type.is_refreshable(declared):
        step["refreshable"] = True
    if checked.tags.selects(resource):
        step["role"] = "apply"
        step["type"] = declared.type.name
        step["title"] = unmarked(resource.title)
        if is_marked(resource.title):
            step["secret_title"] = True
        package = "types" if isinstance(declared.type, SingleFileType) else "providers"
        is_ruby = isinstance(declared.type, RubyType)
        step["provider"] = RUBY_PROVIDER if is_ruby else f"{package}.{provider}"
        step["params"] = declared.type.to_step(declared, checked.index, payload)
        if calls := {
            name: call for name, call in declared.deferred.items() if name in step["params"]
        }:
            step["deferred"] = calls
        if declared.type.is_late(declared):
            step["late"] = True
        if declared.sensitive:
            step["sensitive"] = sorted(declared.sensitive)
        if schedule := schedule_of(resource, checked.index):
            step["schedule"] = schedule
        if audit := audit_of(declared):
            step["audit"] = audit
    return step


def _previewed_only(catalog: Catalog) -> set[Resource]:
    """Those with `noop => true`, and what they contain unless it says `noop => false`."""
    members = defaultdict(list)
    for container, member in catalog.edges:
        members[container].append(member)
    pending = [resource for resource in catalog.resources if metaparameter(resource, "noop")]
    found = set(pending)
    while pending:
        for member in members[pending.pop()]:
            if member not in found and metaparameter(member, "noop") is not False:
                found.add(member)
                pending.append(member)
    return found


def _worth_sending(order: list[Node], steps: dict[Node, dict[str, Any]]) -> list[Node]:
    """Without the steps that nothing can reach, or that lead nowhere: most edges of classes."""
    reached: set[Node] = set()
    for node in order:
        if steps[node]["role"] == "apply" or node in reached:
            reached.update((node, *node.successors))
    kept: set[Node] = set()
    for node in reversed(order):
        matters = steps[node]["role"] == "apply" or steps[node].get("refreshable")
        if node in reached and (matters or not kept.isdisjoint(node.successors)):
            kept.add(node)
    return [node for node in order if node in kept]
