"""The document that a diff gives: each host's differences, and the same grouped for reading."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from orchestrator.grouping import Statement, grouped
from orchestrator.inventory.target import Target


@dataclass
class HostDiff:
    target: Target
    # `unchanged`, `changed`, `repaired`, `failed` or `unknown`.
    status: str = "unknown"
    facts_time: float | None = None
    resources: list[dict[str, Any]] = field(default_factory=list)
    # Each has `kind` and `message`.
    problems: list[dict[str, str]] = field(default_factory=list)

    def note(self, kind: str, message: str) -> None:
        self.problems.append({"kind": kind, "message": message})


def document(
    ref: str, commit: str, hosts: list[HostDiff], others: Mapping[Target, list[dict[str, str]]]
) -> dict[str, Any]:
    """`others` has problems of hosts that need not have been selected."""
    changes = {host.target: list(_statements(host.resources)) for host in hosts}
    problems = {host.target: host.problems for host in hosts} | dict(others)
    said = {
        target: [Statement("", each["kind"], each["message"]) for each in found]
        for target, found in problems.items()
        if found
    }
    return {
        "ref": ref,
        "commit": commit,
        "ok": not any(host.status in ("failed", "unknown") for host in hosts),
        "changed": any(host.status in ("changed", "repaired") for host in hosts),
        "items": [
            {
                "target": host.target.name,
                "status": host.status,
                "facts_time": host.facts_time,
                "resources": host.resources,
                "problems": host.problems,
            }
            for host in hosts
        ],
        "groups": [
            {
                "targets": list(names),
                "changes": [{"resource": r, "change": c, "text": t} for r, c, t in statements],
            }
            for names, statements in grouped(changes)
        ],
        "problems": [
            {"targets": list(names), "kind": each.kind, "message": each.text}
            for names, statements in grouped(said)
            for each in statements
        ],
    }


def _statements(resources: list[dict[str, Any]]) -> Iterator[Statement]:
    """Attributes that change are grouped each by itself, and a new resource as a whole."""
    for each in resources:
        ref, change = _one_line(each["resource"]), each["change"]
        texts = [_text(attribute, change) for attribute in each["attributes"]]
        for text in texts if change == "changed" else ["\n".join(texts)]:
            yield Statement(ref, change, text)


def _text(attribute: dict[str, Any], change: str) -> str:
    name = _one_line(attribute["name"])
    if "hidden" in attribute:
        return f"{name}: {'changed ' * (change == 'changed')}[redacted]"
    if "diff" in attribute:
        return f"{name}:\n{attribute['diff']}"
    sides = {"added": ["after"], "removed": ["before"]}.get(change, ["before", "after"])
    return f"{name}: {' -> '.join(_shown(attribute[side]) for side in sides)}"


def _shown(value: Any) -> str:
    return "undef" if value is None else json.dumps(value, ensure_ascii=False)


def _one_line(text: str) -> str:
    return text.replace("\n", "\\n")
