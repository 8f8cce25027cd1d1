"""A run's result as Bolt gives it for `apply`: Puppet's report, and a line of counts."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from orchestrator.actions.apply.report import describe_change
from orchestrator.actions.results import RESOURCE_FAILURE, RunResult
from orchestrator.fleet.result import Result


class BoltApplyResult(RunResult):
    @property
    def value(self) -> dict[str, Any]:
        return _converted(self).value

    def to_json(self) -> dict[str, Any]:
        return _converted(self).to_json()


def _converted(result: Result) -> Result:
    value = result.data
    if "summary" not in value:
        failure = result.error
        if failure and ("file" in failure.details or failure.kind == "orch/compile-error"):
            message = f"Apply failed to compile for {result.target.name}: {failure.message}"
            failure = replace(failure, kind="bolt/apply-error", message=message)
        return Result(result.target, "apply", None, {}, failure, result.may_have_changed)
    summary, entries = value["summary"], value["resources"]
    pending = summary["noop"] + summary["deferred"]
    counts = {
        "total": summary["total"],
        "skipped": summary["skipped"] + summary["unscheduled"],
        "failed": summary["failed"],
        "restarted": sum(bool(entry["refreshed"]) for entry in entries),
        "changed": summary["changed"],
        "out_of_sync": summary["changed"] + summary["failed"] + pending,
    }
    statuses = {entry["resource"]: _resource_status(entry) for entry in entries}
    events = [event["status"] for status in statuses.values() for event in status["events"]]
    outcomes = {status: events.count(status) for status in ("success", "failure", "noop")}
    report = {
        "host": result.target.name,
        "time": (now := datetime.now().astimezone().isoformat()),
        "status": "failed" if result.error else "changed" if summary["changed"] else "unchanged",
        "noop": value["noop"],
        "noop_pending": bool(pending),
        "metrics": {
            "resources": _metric("resources", counts),
            "changes": _metric("changes", {"total": outcomes["success"]}),
            "events": _metric("events", {"total": len(events), **outcomes}),
        },
        "resource_statuses": statuses,
        "logs": [{**log, "tags": [log["level"]], "time": now} for log in _logs(value, statuses)],
    }
    unchanged = counts["total"] - counts["changed"] - counts["failed"] - counts["skipped"]
    output = (
        f"changed: {counts['changed']}, failed: {counts['failed']}, unchanged: {unchanged} "
        f"skipped: {counts['skipped']}, noop: {pending}"
    )
    own = {
        name: value[name]
        for name in ("reboot_required", "rebooting", "owed_refreshes")
        if value.get(name)
    }
    data = {"report": report, "_output": output, **own}
    failure = result.error
    if failure and failure.kind == RESOURCE_FAILURE:
        lines = [
            f"Resources failed to apply for {result.target.name}",
            *failure.message.split("\n"),
        ]
        failure = replace(failure, message="\n  ".join(lines))
    return Result(result.target, "apply", None, data, failure, result.may_have_changed)


def _metric(name: str, counts: dict[str, int]) -> dict[str, Any]:
    values = [[key, key.replace("_", " ").capitalize(), count] for key, count in counts.items()]
    return {"name": name, "label": name.capitalize(), "values": values}


def _resource_status(entry: dict[str, Any]) -> dict[str, Any]:
    ref, status = entry["resource"], entry["status"]
    events = [
        {
            "property": change["attribute"],
            "previous_value": change.get("before"),
            "desired_value": change.get("after"),
            "message": describe_change(change, ref),
            "status": "noop" if change.get("noop") else "success",
        }
        for change in entry["changes"]
    ]
    if ref.startswith("Notify["):
        for event, change in zip(events, entry["changes"], strict=True):
            text = change.get("note")
            event |= {"previous_value": "absent", "desired_value": text}
            if not change.get("noop"):
                event["message"] = f"defined 'message' as '{text}'"
    if status == "failed":
        unknown = dict.fromkeys(("property", "previous_value", "desired_value"))
        events.append({**unknown, "message": entry.get("message"), "status": "failure"})
    changes = sum(event["status"] == "success" for event in events)
    type_name, _, title = ref.removesuffix("]").partition("[")
    return {
        "resource": ref,
        "resource_type": type_name,
        "title": title,
        "file": entry.get("file"),
        "line": entry.get("line"),
        "failed": status == "failed",
        "skipped": status in ("skipped", "unscheduled"),
        "changed": status == "changed" or bool(changes),
        "out_of_sync": status not in ("unchanged", "skipped", "unscheduled"),
        "change_count": changes,
        "out_of_sync_count": len(events),
        "events": events,
    }


def _logs(value: dict[str, Any], statuses: dict[str, Any]) -> list[dict[str, Any]]:
    logs = [{"source": "Compiler", "file": None, "line": None, **log} for log in value["logs"]]
    for entry in value["resources"]:
        place = {"source": entry["resource"], "file": entry.get("file"), "line": entry.get("line")}
        logs += [place | log for log in entry["logs"]]
        if entry["resource"].startswith("Notify["):  # Puppet logs the message by itself too.
            said = (each.get("note") for each in entry["changes"] if not each.get("noop"))
            logs += [place | {"level": "notice", "message": text} for text in said]
        diffs = filter(None, (change.get("diff") for change in entry["changes"]))
        logs += [place | {"level": "notice", "message": f"\n{diff}"} for diff in diffs]
        for event in statuses[entry["resource"]]["events"]:
            level = "err" if event["status"] == "failure" else "notice"
            logs.append(place | {"level": level, "message": event["message"]})
    return logs
