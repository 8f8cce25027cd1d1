"""A catalog as `orch diff` compares it: what each resource says, and the content that it names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from orchestrator.catalog.checked import CheckedCatalog
from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.deferred import is_deferred
from orchestrator.catalog.graph import is_container
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.steps import Steps
from orchestrator.language.catalog_json import value_to_data
from orchestrator.language.compiled import Resource
from orchestrator.language.secret_flow import holds_secret, leaves
from orchestrator.language.values import Sensitive
from orchestrator.language.values.marks import unmarked
from orchestrator.secrecy import Secrets
from orchestrator.withholding import named_secrets

_RELATIONSHIPS = ("before", "require", "notify", "subscribe")
# A class's or defined type's own parameters count only by the resources that come of them.
_OF_CONTAINERS = (*_RELATIONSHIPS, "stage", "noop", "schedule")
_SHOWN_BY_DIFF = ("content", "value", "line", "changes")


class Content(NamedTuple):
    """A file on the controller is read only if its digest has changed."""

    digest: str
    source: bytes | Path


class Value(NamedTuple):
    """`data` is JSON or a Content, with any secret in clear. It is for comparing."""

    data: Any
    is_hidden: bool


class Entry(NamedTuple):
    label: str  # the reference, as it may be shown
    is_container: bool
    values: dict[str, Value]


class Outline(msgspec.Struct):
    entries: dict[str, Entry] = msgspec.field(default_factory=dict)
    secrets: Secrets = msgspec.field(default_factory=Secrets)


def outline_of(checked: CheckedCatalog, steps: Steps) -> Outline:
    outline = Outline(secrets=steps.secrets)
    params = {step["ref"]: step["params"] for step in steps.steps if "params" in step}
    # Where the concat module's own Ruby joins fragments, all that can be compared is the fragments.
    in_ruby = {label.ref for label in steps.labels if label.why_ruby}
    hides_fragments = any(
        each.type == "Concat_file" and _forbids_diff(each) for each in checked.catalog.resources
    )
    for resource in checked.catalog.resources:
        ref, label = unmarked(resource.ref), steps.secrets.label(resource.ref)
        if resource.type == "Concat_fragment" and label not in in_ruby:
            continue
        step = {} if label in in_ruby else params.get(ref, {})
        declared = checked.declared.get(resource)
        sensitive = declared.sensitive if declared else set()
        is_private = (
            _forbids_diff(resource)
            or bool(sensitive & {*_SHOWN_BY_DIFF, "source"})
            or step.get("path") in steps.private_paths
            or (resource.type == "Concat_fragment" and hides_fragments)
        )
        values = {
            name: Value(
                _data(name, value),
                name in sensitive
                or (is_private and name in _SHOWN_BY_DIFF)
                or holds_secret(value)
                or any(named_secrets({name: value})),
            )
            for name, value in resource.parameters.items()
            if name in _OF_CONTAINERS or not is_container(resource)
        }
        if not is_container(resource):
            for name, data in _contents(resource, step, steps.payload):
                values[name] = Value(data, is_private)
        outline.entries[ref] = Entry(label, is_container(resource), values)
    return outline


def _forbids_diff(resource: Resource) -> bool:
    return str(resource.parameters.get("show_diff", True)).lower() not in ("true", "yes")


def _data(name: str, value: Any) -> Any:
    if name in _RELATIONSHIPS:
        return sorted({str(unmarked(each)) for each in leaves(value)})
    return value_to_data(value.value if isinstance(value, Sensitive) else value, reveal=True)


def _contents(
    resource: Resource, step: dict[str, Any], payload: Payload
) -> Iterator[tuple[str, Any]]:
    def content(reference: dict[str, Any]) -> Content:
        return Content(reference["sha256"], payload.source(reference["sha256"]))

    def of_node(node: dict[str, Any], path: str) -> Iterator[tuple[str, Any]]:
        if node["kind"] == "file":
            yield f"content of {path}" if path else "content", content(node["content"])
        elif node["kind"] == "link":
            yield f"link {path}".strip(), node["target"]
        elif node["kind"] == "directory":
            for name, child in node["entries"].items():
                yield from of_node(child, f"{path}/{name}".removeprefix("/"))

    if resource.type in ("File", "Concat_file") and step:
        if "content" in step and not is_deferred(resource.parameters.get("content")):
            yield "content", content(step["content"])
        elif "parts" in step:
            text = b"".join(_part(each, payload) for each in step["parts"])
            yield "content", content(payload.add(text))
        for node in reversed(step.get("sources", ())):  # The first that has a file wins.
            yield from of_node(node, "")
        return
    for name, value in resource.parameters.items():
        for url in leaves(value):
            if isinstance(url, str) and url.startswith("puppet:///modules/"):
                for path, file in _module_files(url, payload):
                    yield f"content of {name}{path}", content(payload.add(file))


def _part(part: dict[str, Any], payload: Payload) -> bytes:
    if "content" in part:
        return b"".join(payload.chunks(part["content"]["sha256"]))
    origin = part.get("sources") or part["deferred"]
    return f"<{part['fragment']}, made on the target from {origin}>\n".encode()


def _module_files(url: str, payload: Payload) -> list[tuple[str, Path]]:
    try:
        root = payload.module_file(url)
    except BadValueError:
        return []
    if root is None or root.is_file():
        return [("", root)] if root else []
    return [(f"/{it.relative_to(root)}", it) for it in sorted(root.rglob("*")) if it.is_file()]
