"""The `audit` metaparameter: telling how attributes have changed since the last run.

A step's `audit` has the `attributes`, and `only_if_present` where auditing has taken the place of
the default `ensure`.

Format 1: `audited.json` is `{"version": 1, "values": {RESOURCE: {ATTRIBUTE: TEXT}}}`. Of what may
be a secret it holds a hash.
"""

import importlib
from typing import Any, Callable, Dict, List

from .engine import Report, Turn
from .errors import Failure, Unusable, describe
from .host import Host
from .provider import Resource
from .state_records import StateRecord, fingerprint, key_of

_NEVER_SHOWN = ("content", "password", "command", "environment")


class Audits:
    """Stands between the engine and what applies a step."""

    def __init__(self, apply: Callable[[Turn], Report], host: Host, state_folder: str) -> None:
        self._apply = apply
        self._host = host
        holds = "the values of audited attributes"
        self._record = StateRecord(state_folder, "audited.json", 1, "values", holds)

    def apply(self, turn: Turn) -> Report:
        if "audit" not in turn.step:
            return self._apply(turn)
        try:
            values = self._read(turn.step)
        except Unusable as missing:
            if not turn.step.get("noop"):
                raise
            turn.previewed = True
            return {"status": "deferred", "message": str(missing)}
        except (Failure, OSError) as error:
            return {"status": "failed", "message": describe(error)}
        is_left_out = turn.step["audit"]["only_if_present"] and values["ensure"] == "absent"
        report: Report = {"status": "unchanged"} if is_left_out else self._apply(turn)
        # After a failure the old values stay, so that the next run tells of the difference.
        if report["status"] not in ("failed", "deferred"):
            try:
                self._compare(turn, values, report)
            except Failure as error:
                report.update(status="failed", message=str(error))
        return report

    def _read(self, step: Dict[str, Any]) -> Dict[str, str]:
        module = importlib.import_module("." + step["provider"], __package__)
        provider = module.provider(Resource(step), self._host)
        for command in provider.commands:
            self._host.commands.require(command)
        attributes = step["audit"]["attributes"]
        found = provider.audited_values(attributes)
        if attributes == ["all"]:  # Of a Ruby type, whose properties only the target knows.
            attributes = list(found)
        found = {**dict.fromkeys(attributes), **found}
        values = {}
        for name, value in found.items():
            text = _text(value)
            if _attribute(name) in attributes:
                values[name] = fingerprint(text) if _is_hidden(name, step) else text
        return values

    def _compare(self, turn: Turn, values: Dict[str, str], report: Report) -> None:
        step = turn.step
        recorded = self._record.table.get(key_of(step), {})
        messages: List[str] = []
        differs = False
        for name, value in values.items():
            hidden, old = _is_hidden(name, step), recorded.get(name)
            if old is None:
                verb = "would be recorded" if step.get("noop") else "is recorded"
                messages.append(f"{name} {verb}" + ("" if hidden else f" as {value}"))
            elif old != value:
                differs = True
                is_shown = not (hidden or old.startswith("{sha256}"))
                messages.append(f"{name} has changed" + f" from {old} to {value}" * is_shown)
        logs = [{"level": "notice", "message": f"audit: {each}"} for each in messages]
        if logs:
            report["logs"] = logs + report.get("logs", [])
        if step.get("noop"):
            turn.previewed = turn.previewed or differs
            return
        if differs:
            # As in Puppet this refreshes the subscribers, although the resource is unchanged.
            turn.announce()
            turn.changed = True
        self._record.put(key_of(step), values)
        self._record.save()


def _attribute(name: str) -> str:
    """A provider may name further values as in `mode of /etc/app/conf`."""
    return name.partition(" ")[0]


def _is_hidden(name: str, step: Dict[str, Any]) -> bool:
    return _attribute(name) in (*_NEVER_SHOWN, *step.get("sensitive", ()))


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "absent" if value in (None, "") else str(value)
