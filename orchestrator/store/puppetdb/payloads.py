"""What a run has learned of a host, as PuppetDB's commands carry it.

What the store would withhold is left out, never replaced: others would take `[redacted]` for it.
"""

import re
import time
import uuid
from typing import Any

from orchestrator.fleet.learned import Learned
from orchestrator.language.version import PUPPET_RELEASES
from orchestrator.store.hosts import Report, unpack
from orchestrator.store.pql.values import is_withheld, timestamp
from orchestrator.withholding import Withholder

PRODUCER = "orch"
_TAG = re.compile(r"[a-z0-9_][a-z0-9_:.-]*")
_EVENTS = {"changed": "success", "failed": "failure", "skipped": "skipped"}
_REPORT_FORMAT = 12

Payload = dict[str, Any]


class SecretExportError(Exception):
    """Its text is the type of an export that cannot be submitted whole."""


class Payloads:
    def __init__(self, certname: str, environment: str, learned: Learned) -> None:
        self._learned = learned
        self._withholder = Withholder(learned.secrets)
        self._common = {
            "certname": certname,
            "environment": environment,
            "producer": PRODUCER,
            "producer_timestamp": timestamp(time.time()),
        }
        self._of_run = {
            "transaction_uuid": str(uuid.uuid4()),
            "catalog_uuid": None,
            "code_id": None,
        }

    def facts(self, facts: dict[str, Any]) -> Payload:
        kept = {name: self._withholder.named(name, value) for name, value in facts.items()}
        return self._common | {"values": _without_withheld(kept)}

    def catalog(self, report: Report) -> Payload:
        assert self._learned.catalog
        managed = [
            it for it in unpack(self._learned.catalog.packed_resources) if not it["exported"]
        ]
        resources = {
            (each["type"], each["title"]): {key: it for key, it in each.items() if it is not None}
            | {
                "tags": [tag for tag in each["tags"] if _TAG.fullmatch(tag)],
                "parameters": _without_withheld(each["parameters"]),
            }
            for each in [*managed, *self._exports()]
        }
        fields = {"version": self._version(report), "edges": [], "resources": [*resources.values()]}
        return self._common | self._of_run | fields

    def _exports(self) -> list[Payload]:
        """Collectors need all of each, so contents and commands stay unless they are secret."""
        exports = []
        for export in self._learned.exports:
            withholder = Withholder(self._learned.secrets, keeps_content=True)
            exports.append(
                {
                    "type": str(export.type),
                    "title": withholder.label(export.title),
                    "tags": [withholder.label(tag) for tag in export.tags],
                    "exported": True,
                    "parameters": withholder.value(dict(export.parameters)),
                }
            )
            if withholder.count:
                raise SecretExportError(export.type)
        return exports

    def report(self, report: Report, puppet_version: int) -> Payload:
        ended = timestamp(report.started + report.seconds)
        metrics = [
            {"category": "resources", "name": name, "value": count}
            for name, count in report.summary.items()
        ]
        resources = (self._resource(each, ended) for each in report.resources)
        fields = {
            "puppet_version": PUPPET_RELEASES[puppet_version],
            "report_format": _REPORT_FORMAT,
            "configuration_version": self._version(report),
            "start_time": timestamp(report.started),
            "end_time": ended,
            "status": report.puppet_status,
            "noop": bool(report.noop),
            "noop_pending": report.summary.get("noop", 0) > 0,
            "corrective_change": None,
            "cached_catalog_status": "not_used",
            "metrics": [*metrics, {"category": "time", "name": "total", "value": report.seconds}],
            "logs": [],
            "resources": [
                *{(it["resource_type"], it["resource_title"]): it for it in resources}.values()
            ],
        }
        return self._common | self._of_run | fields

    def _version(self, report: Report) -> str:
        return self._withholder.label(report.config_version or str(int(report.started)))

    def _resource(self, outline: dict[str, Any], when: str | None) -> Payload:
        label = self._withholder.label
        type_name, _, title = label(outline["resource"]).partition("[")
        event = dict.fromkeys(["old_value", "new_value", "message", "corrective_change"])
        event |= {"status": _EVENTS.get(outline["status"], "noop"), "timestamp": when}
        names = dict.fromkeys(map(label, outline["attributes"])) or [None]
        return {
            "resource_type": type_name,
            "resource_title": title.removesuffix("]"),
            "timestamp": when,
            "skipped": outline["status"] == "skipped",
            "corrective_change": None,
            "file": outline["file"] and label(outline["file"]),
            "line": outline["line"],
            "containment_path": None,
            "events": [event | {"property": name} for name in names],
        }


def _without_withheld(values: dict[str, Any]) -> dict[str, Any]:
    inner = {k: _without_withheld(it) if isinstance(it, dict) else it for k, it in values.items()}
    return {key: it for key, it in inner.items() if isinstance(it, dict) or not is_withheld(it)}
