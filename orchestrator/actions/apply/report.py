"""The `value` of a run's result, filled in as the runner reports, and how it reads."""

from collections.abc import Iterator
from typing import Any

import msgspec

from orchestrator.actions.runner.protocol import Change, Owed, ProtocolError, StepDone
from orchestrator.catalog.steps import Steps
from orchestrator.fleet.events import Output, OutputKind

STATUSES = ("changed", "noop", "deferred", "failed", "skipped", "unscheduled", "unchanged")
_QUIET_LEVELS = ("debug", "info", "verbose")


class RunReport:
    def __init__(
        self, value: dict[str, Any], steps: Steps, *, list_unchanged: bool, show_sensitive: bool
    ) -> None:
        self._secrets = steps.secrets
        self._show_sensitive = show_sensitive
        self._value = value
        self._steps = steps
        self._list_unchanged = list_unchanged
        self._owed: dict[str, str] = {}
        self.unreported = {at for at, step in enumerate(steps.steps) if step["role"] == "apply"}
        value["summary"] = {"total": len(self.unreported), **dict.fromkeys(STATUSES, 0)}
        value["summary"]["left_out"] = steps.left_out
        value["resources"] = []
        value["reboot_required"] = False

    def note_runtime(self, runtime: str) -> None:
        refs = [label.ref for label in self._steps.labels if label.why_ruby]
        self._value["ruby"] = {"runtime": runtime[:200], "resources": refs}

    def add(self, done: StepDone) -> Iterator[Output]:
        if done.step not in self.unreported:
            raise ProtocolError("the target reported on a step that it was not given, or twice")
        self.unreported.remove(done.step)
        self._value["summary"][done.status] += 1
        self._value["reboot_required"] |= done.reboot_required
        if done.rebooting:
            self._value["rebooting"] = True
        if done.status == "unchanged" and not done.logs and not self._list_unchanged:
            return
        resource = self._steps.labels[done.step]
        entry: dict[str, Any] = {
            "resource": resource.ref,
            "status": done.status,
        }
        if resource.position:
            entry |= {"file": resource.position.file, "line": resource.position.line}
        if resource.why_ruby:
            entry["ruby"] = True
        if done.message is not None:
            entry["message"] = self._secrets.text(done.message)
        entry["changes"] = [self._change(change) for change in done.changes]
        entry["logs"] = [
            {"level": log.level, "message": self._secrets.text(log.message)} for log in done.logs
        ]
        entry["refreshed"] = done.refreshed
        self._value["resources"].append(entry)
        quiet = resource.loglevel in _QUIET_LEVELS
        if not quiet or done.status == "failed":
            yield from _events(entry)

    def _change(self, change: Change) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(change)
        if self._show_sensitive:
            return fields
        hidden: dict[str, Any] = self._secrets.data(fields, self._secrets.content)
        return hidden | {"attribute": change.attribute}

    def note_debts(self, debts: Owed) -> None:
        """The host may be owed refreshes by other manifests too; only this catalog's count."""
        refreshable = self._steps.refreshable
        self._owed |= {ref: cause for ref, cause in debts.added.items() if ref in refreshable}
        for ref in debts.settled:
            self._owed.pop(ref, None)

    def close(self) -> Iterator[Output]:
        """Call however the run has ended."""
        debts = self._value["owed_refreshes"] = []
        for debt in self._owed.items():
            ref, cause = map(self._secrets.content, debt)
            debts.append({"resource": ref, "cause": cause})
            if not self._value["noop"]:
                yield Output(
                    OutputKind.WARNING,
                    f"{ref} is still owed a refresh for {cause}; "
                    "the next run that reaches it delivers it",
                )


def _events(entry: dict[str, Any]) -> Iterator[Output]:
    ref, status = entry["resource"], entry["status"]
    for change in entry["changes"]:
        yield Output(OutputKind.CHANGE, f"{ref}: {describe_change(change, ref)}")
        if change.get("diff"):
            yield Output(OutputKind.NOTICE, _indented(change["diff"]))
    for log in entry["logs"]:
        if log["level"] not in _QUIET_LEVELS:
            separator = "\n" if "\n" in log["message"] else " "
            text = _indented(log["message"]) if separator == "\n" else log["message"]
            yield Output(OutputKind.NOTICE, f"{ref}:{separator}{text}")
    if "message" in entry:
        failed = status == "failed"
        where = f" ({entry['file']}:{entry['line']})" if failed and "file" in entry else ""
        kind = OutputKind.FAILURE if failed else OutputKind.NOTICE
        yield Output(kind, f"{ref}: {status}: {entry['message']}{where}")


def _indented(text: str) -> str:
    return "    " + text.rstrip("\n").replace("\n", "\n    ")


def describe_change(change: dict[str, Any], ref: str) -> str:
    path = change.get("path")
    where = f"{path}: " if path and f"[{path}]" not in ref else ""
    if generated := change.get("resource"):
        where = f"{generated}: "
    if "note" in change:
        what = change["note"]
    else:
        what = f"{_shown(change.get('before'))} -> {_shown(change.get('after'))}"
    return f"{where}{change['attribute']}: {what}{' (noop)' if change.get('noop') else ''}"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "absent" if value is None else str(value)
