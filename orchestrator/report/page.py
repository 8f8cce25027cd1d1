"""Making the page. Its overview is plain HTML, and a script draws the hosts from JSON."""

import base64
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from datetime import datetime
from importlib import resources
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from orchestrator.folding import fold_names
from orchestrator.report.fleet import FACT_LABELS, Fleet, Host
from orchestrator.report.resources import Difference, differences
from orchestrator.report.standing import STATUSES

_CHART_HEIGHT = 120
# One host of ten thousand must still be seen.
_THINNEST_PIECE = 3
_MOST_CHARACTERS_OF_NAMES = 80


class _Piece(NamedTuple):
    status: str
    y: float
    height: float


def render(fleet: Fleet, project: str, now: float, stale_after: float) -> str:
    style, script, template = (
        resources.files(__package__).joinpath(f"page.{suffix}").read_text("utf-8")
        for suffix in ("css", "js", "html")
    )
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: _visible(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"time": _time, "folded": _folded, "count": "{:,}".format}
    found = differences(fleet.hosts)
    tallest = max((tally.total() for _, tally in fleet.runs), default=0)
    systems = Counter(_visible(host.os) for host in fleet.hosts)
    agents = Counter(_visible(agent) for host in fleet.hosts for agent in host.agents)
    return environment.from_string(template).render(
        project=project,
        now=now,
        stale_after=f"{stale_after:g}",
        style=Markup(style),
        script=Markup(script),
        style_hash=_hash(style),
        script_hash=_hash(script),
        total=len(fleet.hosts),
        statuses=STATUSES,
        counts=Counter(host.standing.status for host in fleet.hosts),
        rare=[(number, each) for number, each in enumerate(found) if each.is_rare],
        common=[(number, each) for number, each in enumerate(found) if not each.is_rare],
        bars=[(run, tally, _pieces(tally, tallest)) for run, tally in fleet.runs],
        tallest=tallest,
        systems=systems.most_common(),
        agents=agents.most_common(),
        data=_data(fleet, found, now),
    )


def _data(fleet: Fleet, found: list[Difference], now: float) -> dict[str, Any]:
    """What hosts have in common stands once in `shared`, and they have its position there."""
    shared: dict[Hashable, int] = {}

    def share(value: Hashable) -> int:
        return shared.setdefault(value, len(shared))

    own: dict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(found):
        for name in each.hosts:
            own[name].append(number)

    def order(host: Host) -> tuple[int, bool, str]:
        is_rare = any(found[number].is_rare for number in own[host.name][:1])
        name = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), host.name)
        return STATUSES.index(host.standing.status), not is_rare, name

    hosts = [
        [
            _visible(host.name),
            host.seen and round(host.seen),
            *map(share, (host.standing.status, host.standing.cause, host.os)),
            *(share(tuple(each)) for each in (host.agents, host.groups, own[host.name])),
            list(map(share, host.facts)),
            list(map(share, host.visits)),
        ]
        for host in sorted(fleet.hosts, key=order)
    ]
    listed = [
        (it.resource, it.status, it.attributes, it.place, len(it.hosts), it.is_rare, it.is_odd)
        for it in found
    ]
    return {
        "now": now,
        "factLabels": FACT_LABELS,
        "runTimes": {run: round(when) for run, when in fleet.run_times.items()},
        "differences": _all_visible(listed),
        "shared": _all_visible(list(shared)),
        "hosts": hosts,
    }


def _pieces(tally: Counter[str], tallest: int) -> list[_Piece]:
    """From the ground up, with the worst on top."""
    pieces, y = [], float(_CHART_HEIGHT + _THINNEST_PIECE * 5)
    for status in filter(tally.__getitem__, reversed(STATUSES)):
        height = max(_THINNEST_PIECE, _CHART_HEIGHT * tally[status] / tallest)
        y -= height
        pieces.append(_Piece(status, round(y, 1), round(height, 1)))
    return pieces


def _visible(text: str) -> str:
    """Control characters, such as those that turn text around, are spelled out."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _all_visible(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_all_visible, value))
    return _visible(value) if isinstance(value, str) else value


def _folded(names: Iterable[str]) -> str:
    text = ", ".join(fold_names(names))
    return (
        text if len(text) <= _MOST_CHARACTERS_OF_NAMES else f"{text[:_MOST_CHARACTERS_OF_NAMES]}…"
    )


def _time(seconds: float, form: str = "%Y-%m-%d %H:%M %Z") -> str:
    return datetime.fromtimestamp(seconds).astimezone().strftime(form)


def _hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
