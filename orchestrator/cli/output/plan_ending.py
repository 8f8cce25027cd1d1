"""How a plan's value or error reads. Results in it are folded, as those of a command are."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Any

from orchestrator import Failure, PlanResult
from orchestrator.cli.output.screen import Line, counted, to_json
from orchestrator.folding import fold_names

FailureKey = tuple[str, str, str]

_RESULT_KEYS = {"target", "action", "object", "status", "value"}
_PLACE = ("file", "line", "column")
_MOST_RESOURCES = 20


def success_lines(result: PlanResult) -> list[Line]:
    lines = [Line(f"Finished: plan {result.name} in {result.seconds:.2f} s")]
    if result.value is None:
        return [*lines, Line("Plan completed successfully with no result", "green")]
    return [*lines, *_outline(result.value)]


def failure_lines(error: Failure, shown: Container[FailureKey]) -> list[Line]:
    """`shown` are the failures on targets that have been shown with their steps."""
    message, *hints = error.message.split("\n")
    lines = [Line(f"Error: {message}", "red"), *map(Line, hints)]
    return [*lines, *_particulars(error.kind, error.details, shown)]


def failure_key(result: dict[str, Any]) -> FailureKey:
    return result["target"], result["action"], _message(result)


def _particulars(kind: str, details: dict[str, Any], shown: Container[FailureKey]) -> list[Line]:
    if kind == "bolt/parallel-failure" and (failed := _failed_items(details)):
        return _parallel(failed, shown)
    rest = {key: item for key, item in details.items() if key not in _PLACE}
    lines: list[Line] = []
    if results := _only_results(rest.get("result_set")):
        unseen = [each for each in results if _message(each) and failure_key(each) not in shown]
        lines += _blocks(unseen)
        rest = {key: rest[key] for key in rest if key not in ("result_set", "action", "object")}
    return [*lines, *(_outline(rest) if rest else ())]


def _failed_items(details: dict[str, Any]) -> dict[int, dict[str, Any]]:
    """Nothing if a plan has made up an error of this kind with other details."""
    try:
        errors = {index: details["results"][index] for index in details["failed_indices"]}
        return errors if all(each["msg"] and each["kind"] for each in errors.values()) else {}
    except (LookupError, TypeError):
        return {}


def _parallel(errors: dict[int, dict[str, Any]], shown: Container[FailureKey]) -> list[Line]:
    alike: dict[str, list[str]] = defaultdict(list)
    unseen = []
    for index, error in errors.items():
        is_apply = error["kind"] == "bolt/apply-failure"  # Its message repeats each target's.
        alike["apply failed" if is_apply else error["msg"]].append(str(index))
        results = _only_results(error["details"].get("result_set"))
        unseen += [each for each in results if _message(each) and failure_key(each) not in shown]
    lines = [
        Line(f"  {'items' if len(numbers) > 1 else 'item'} {fold_names(numbers)[0]}: {message}")
        for message, numbers in alike.items()
    ]
    return [*lines, *_blocks(unseen)]


def _outline(value: Any) -> list[Line]:
    if results := _only_results(value):
        return [*_blocks(results), *_tally(results)]
    if not _holds_results(value):
        return [Line(to_json(value, indent=2))]
    lines = []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        inner = _outline(item)
        if _holds_results(item):
            lines += [Line(f"{key}:", "bold"), *_indented(inner)]
        else:
            lines.append(Line(f"{key}: {inner[0].text}"))
    return lines


def _is_result(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == _RESULT_KEYS
        and isinstance(value["target"], str)
        and isinstance(value["action"], str)
        and isinstance(value["value"], dict)
    )


def _only_results(value: Any) -> list[dict[str, Any]]:
    """Those of a Result, a ResultSet or arrays of them. Nothing if it holds anything else."""
    if _is_result(value):
        return [value]
    parts = [_only_results(each) for each in value if each != []] if isinstance(value, list) else []
    return [result for part in parts for result in part] if all(parts) else []


def _holds_results(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return _is_result(value) or any(map(_holds_results, inner))


def _blocks(results: list[dict[str, Any]]) -> Iterator[Line]:
    """Alike results once each, with the failures last."""
    groups: dict[tuple[bool, tuple[Line, ...]], list[dict[str, Any]]] = defaultdict(list)
    for result in results:
        own_name = re.compile(rf"(?<![\w.-]){re.escape(result['target'])}(?![\w-]|\.\w)")
        body = _body(result)
        # A command's own output is never altered. orch's sentences name the target.
        wording = (
            body if result["action"] in ("upload", "download") else body[-1:] * _failed(result)
        )
        anonymous = [
            line._replace(text=own_name.sub("<host>", line.text)) if line in wording else line
            for line in body
        ]
        groups[_failed(result), tuple(anonymous)].append(result)
    for (failed, common), alike in sorted(groups.items(), key=lambda group: group[0][0]):
        names = list(dict.fromkeys(each["target"] for each in alike))
        count = f" ({len(alike)})" if len(alike) > 1 else ""
        label, color = ("failed", "red") if failed else ("succeeded", "green")
        yield Line(f"{', '.join(fold_names(names))}{count}: {label}", f"bold {color}")
        yield from _indented(list(common) if len(names) > 1 else _body(alike[0]))


def _tally(results: list[dict[str, Any]]) -> list[Line]:
    failed = sum(map(_failed, results))
    text = f"{counted(len(results), 'result')}: {len(results) - failed} succeeded, {failed} failed"
    return [Line(text, "red" if failed else "")]


def _failed(result: dict[str, Any]) -> bool:
    return bool(result["status"] != "success")


def _message(result: dict[str, Any]) -> str:
    error = result["value"].get("_error")
    return "" if error is None else str(error.get("msg") if isinstance(error, dict) else error)


def _body(result: dict[str, Any]) -> list[Line]:
    value = {key: item for key, item in result["value"].items() if key != "_error"}
    parts = [(value.pop("_output", None), "")]
    if result["action"] in ("command", "script"):
        parts += [(value.get("stdout"), ""), (value.get("stderr"), "yellow")]
    elif result["action"] == "apply":
        parts += [(text, "") for text in _changed_resources(value.get("report") or {})]
    elif value:
        parts.append((to_json(value, indent=2), ""))
    parts.append((_message(result), "red"))
    return [Line(str(text).removesuffix("\n"), style) for text, style in parts if text]


def _changed_resources(report: dict[str, Any]) -> list[str]:
    statuses = report.get("resource_statuses", {})
    word = "would change" if report.get("noop") else "changed"
    lines = [
        f"{ref}: {word}"
        for ref, status in statuses.items()
        if status.get("out_of_sync") and not status.get("failed")
    ]
    more = len(lines) - _MOST_RESOURCES
    return lines[:_MOST_RESOURCES] + [f"and {more} more"] * (more > 0)


def _indented(lines: list[Line]) -> list[Line]:
    return [Line("  " + line.text.replace("\n", "\n  "), line.style) for line in lines]
