"""The `schedule` metaparameter: whether a step's turn counts, by this host's clock.

orchestrator/catalog/types/schedule.py describes a step's `schedule`.

Format 1: `checked.json` is `{"version": 1, "checked": {RESOURCE: SECONDS}}`. It says when each
resource whose schedule has a period was last checked, in seconds since 1970.
"""

import time
from typing import Any, Callable, Dict, Optional

from .engine import Report, Turn
from .errors import Failure
from .host import Host
from .owed import OwedRefreshes
from .state_records import StateRecord, key_of

Schedule = Dict[str, Any]

_DAY = 86400
_LENGTHS = {"hourly": 3600, "daily": _DAY, "weekly": 7 * _DAY, "monthly": 30 * _DAY}
_FORGOTTEN_AFTER = 32 * _DAY


def why_not_now(schedule: Schedule, now: int, checked: Optional[int]) -> Optional[str]:
    """What keeps a resource from being applied; it completes "the schedule ..."."""
    if schedule.get("period") == "never":
        return "has the period never"
    if not _is_open(schedule, time.localtime(now)):
        return f"does not include {time.strftime('%a %H:%M', time.localtime(now))}"
    if "period" in schedule and checked is not None and not _is_due(schedule, now, checked):
        last = time.strftime("%Y-%m-%d %H:%M", time.localtime(checked))
        return f"is not due again: the last check was at {last}"
    return None


def _is_open(schedule: Schedule, now: time.struct_time) -> bool:
    days, today = schedule.get("weekday", range(7)), _weekday(now)
    second = now.tm_hour * 3600 + now.tm_min * 60 + now.tm_sec
    for start, end in schedule.get("range", [(0, _DAY)]):
        crosses_midnight = start >= end
        if second >= start and (crosses_midnight or second <= end):
            if today in days:
                return True
        # A range belongs to the day on which it began.
        elif crosses_midnight and second <= end and (today - 1) % 7 in days:
            return True
    return False


def _is_due(schedule: Schedule, now: int, checked: int) -> bool:
    period, length = schedule["period"], _LENGTHS[schedule["period"]]
    if checked > now + length:
        return True  # The clock was wrong then, and waiting for that time could take years.
    if schedule["periodmatch"] == "distance":
        return bool(now - checked >= length // schedule["repeat"])
    this, last = time.localtime(now), time.localtime(checked)
    if period == "weekly":
        sunday = (this.tm_year, this.tm_mon, this.tm_mday - _weekday(this), 0, 0, 0, 0, 0, -1)
        return checked < time.mktime(sunday)
    fields = {"monthly": 2, "daily": 3, "hourly": 4}[period]
    return this[:fields] != last[:fields]


def _weekday(moment: time.struct_time) -> int:
    """Sunday is 0."""
    return (moment.tm_wday + 1) % 7


class Schedules:
    """Stands between the engine and what applies a step."""

    def __init__(
        self, apply: Callable[[Turn], Report], host: Host, owed: OwedRefreshes, state_folder: str
    ) -> None:
        self._apply = apply
        self._host = host
        self._owed = owed
        self._owed_by_earlier_runs = set(owed.causes)
        holds = "when scheduled resources were last checked"
        self._record = StateRecord(state_folder, "checked.json", 1, "checked", holds)
        self._has_noted = False

    def apply(self, turn: Turn) -> Report:
        schedule = turn.step.get("schedule")
        if schedule is None:
            return self._apply(turn)
        now, has_period = int(time.time()), "period" in schedule
        checked = self._record.table.get(key_of(turn.step)) if has_period else None
        reason = why_not_now(schedule, now, checked)
        if reason is not None:
            return self._pass_over(turn, f"the schedule '{schedule['name']}' {reason}")
        made_before = len(self._host.made)
        report = self._apply(turn)
        began_a_change = len(self._host.made) > made_before
        # As in Puppet, a change that fails counts as a check, and a failure to read does not.
        was_checked = began_a_change or report["status"] != "failed"
        if has_period and was_checked and not turn.step.get("noop"):
            try:
                self._note(turn, now, at_once=began_a_change)
            except Failure as error:
                report.update(status="failed", message=report.get("message") or str(error))
        return report

    def _pass_over(self, turn: Turn, message: str) -> Report:
        """As in Puppet, what this run's changes have asked of it is dropped."""
        ref = turn.step["ref"]
        if turn.refresh is not None and ref not in self._owed_by_earlier_runs:
            self._owed.settle([ref])
            message += "; its refresh is dropped"
        return {"status": "unscheduled", "message": message}

    def _note(self, turn: Turn, now: int, at_once: bool) -> None:
        if not self._has_noted:
            self._has_noted = True
            self._host.cleanups.append(self._record.save)
            for key, checked in list(self._record.table.items()):
                if checked < now - _FORGOTTEN_AFTER:
                    self._record.put(key, None)
        self._record.put(key_of(turn.step), now)
        # A killed run may repeat a check, but should not repeat a command.
        if at_once:
            self._record.save()
