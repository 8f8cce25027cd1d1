"""How results read: a block for each target or group of alike targets, a summary, or JSON."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from orchestrator import Outcome, Result, Results
from orchestrator.cli.output.screen import Line, counted, to_json
from orchestrator.folding import fold_names

# The lines for an action's `value`, which may be empty or partial. The caller shows any failure.
Describe = Callable[[Any], Iterable[Line]]

_JSON_PIECE = 1 << 18


class _Wording(NamedTuple):
    label: str
    style: str


_OUTCOMES = {
    Outcome.SUCCEEDED: _Wording("succeeded", "green"),
    Outcome.FAILED: _Wording("failed", "red"),
    Outcome.UNREACHABLE: _Wording("unreachable", "red"),
    Outcome.REFUSED: _Wording("refused", "red"),
    Outcome.TIMED_OUT: _Wording("timed out", "red"),
    Outcome.LOST: _Wording("lost mid-run", "red"),
    Outcome.INTERRUPTED: _Wording("interrupted", "yellow"),
    Outcome.NOT_STARTED: _Wording("not started", "yellow"),
}


def block(result: Result, describe: Describe) -> list[Line]:
    return _block([result], _body(result, describe), _message(result))


def folded_blocks(results: Sequence[Result], describe: Describe) -> Iterator[Line]:
    """Alike results once each. The rare and the failed come last, where the eye lands."""
    groups: dict[tuple[Outcome, tuple[Line, ...], str, str], list[Result]] = defaultdict(list)
    for result in results:
        key = result.outcome, _body(result, describe), _anonymous_message(result), _effect(result)
        groups[key].append(result)
    ordered = sorted(groups.items(), key=lambda group: (not group[1][0].ok, -len(group[1])))
    for (_, body, anonymous, _), alike in ordered:
        messages = {_message(result) for result in alike}
        yield from _block(alike, body, messages.pop() if len(messages) == 1 else anonymous)


def _body(result: Result, describe: Describe) -> tuple[Line, ...]:
    try:
        return tuple(describe(result))
    except Exception as error:  # The work is done, and its report must not be lost to a bug.
        return Line(to_json(result.data)), Line(f"Internal error in orch: {error!r}", "red")


def _block(alike: Sequence[Result], body: Iterable[Line], message: str) -> list[Line]:
    label, style = _OUTCOMES[alike[0].outcome]
    count = f" ({len(alike)})" if len(alike) > 1 else ""
    notes = [Line(note, style) for note in (message, _effect(alike[0])) if note]
    return [
        Line(f"{_names(alike)}{count}: {label}", f"bold {style}"),
        *(Line("  " + line.text.replace("\n", "\n  "), line.style) for line in (*body, *notes)),
    ]


def _names(results: Iterable[Result]) -> str:
    return ", ".join(fold_names(result.target.name for result in results))


def _message(result: Result) -> str:
    return result.error.message if result.error else ""


def _effect(result: Result) -> str:
    """An action that ended by itself says what it did; for the others this is all that is known."""
    if not result.error or (result.outcome is Outcome.FAILED and not result.error.is_bug):
        return ""
    return "Changes may have been made." if result.may_have_changed else "Nothing was changed."


def _anonymous_message(result: Result) -> str:
    """The failure's message without the target's own name, address and port."""
    if not result.error:
        return ""
    target, message = result.target, result.error.message
    names = filter(None, {target.name, getattr(target.options, "host", None)})
    alternatives = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    message = re.sub(rf"(?<![\w.-])(?:{alternatives})(?![\w-]|\.\w)", "<host>", message)
    return re.sub(r"(<host>\]?(?::| port ))\d+", r"\1<port>", message)


def summary(results: Results[Result], *, fold: bool) -> list[Line]:
    lines = []
    for outcome, (label, style) in _OUTCOMES.items():
        if alike := [result for result in results if result.outcome is outcome]:
            names = _names(alike) if fold else ",".join(result.target.name for result in alike)
            lines.append(Line(f"{len(alike)} {label}: {names}", style))
    targets = counted(len(results), "target")
    return [Line(""), *lines, Line(f"{targets} in {results.seconds:.2f} s")]


def json_document(results: Results[Result]) -> Iterator[str]:
    """Bolt's envelope, an item to a line, in pieces so that it is never in memory whole."""
    yield '{"items": ['
    for index, result in enumerate(results):
        separator = ",\n" if index else "\n"
        if any(map(_is_long_text, result.data.values())):
            yield separator
            yield from _json_pieces(result.to_json())
        else:
            yield separator + to_json(result.to_json())
    yield f'\n],\n"target_count": {len(results)}, "elapsed_time": {round(results.seconds)}}}\n'


def _is_long_text(value: Any) -> bool:
    return isinstance(value, str) and len(value) > _JSON_PIECE


def _json_pieces(data: Any) -> Iterator[str]:
    """What `to_json` gives, for output that its escapes can make six times as large."""
    if _is_long_text(data):
        yield '"'
        for start in range(0, len(data), _JSON_PIECE):
            yield to_json(data[start : start + _JSON_PIECE])[1:-1]
        yield '"'
    elif isinstance(data, dict) and all(isinstance(key, str) for key in data):
        yield "{"
        for index, (key, value) in enumerate(data.items()):
            yield f"{', ' if index else ''}{to_json(key)}: "
            yield from _json_pieces(value)
        yield "}"
    else:
        yield to_json(data)
