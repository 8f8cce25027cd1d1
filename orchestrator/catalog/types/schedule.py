"""The `schedule` type, and the metaparameter that names one.

A step's `schedule` has the schedule's attributes. A `range` is a list of pairs, each a start and an
end in seconds since midnight, and `weekday` is a list of numbers.
"""

import re
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType, error_at
from orchestrator.errors import suggest
from orchestrator.language.compiled import Resource

_PERIODS = ("hourly", "daily", "weekly", "monthly", "never")
_BUILT_IN: dict[str, dict[str, Any]] = {
    "puppet": {"period": "hourly", "repeat": 2},
    **{period: {"period": period, "repeat": 1} for period in _PERIODS},
}
_DAYS = ("sun", "mon", "tues?", "wed(nes)?", "thu(rs)?", "fri", "sat(ur)?")
_TIME = r"\s*([0-9]{1,9})(?::([0-9]{1,9}))?(?::([0-9]{1,9}))?\s*"


def _range(value: Any) -> list[int] | None:
    found = re.fullmatch(f"{_TIME}-{_TIME}", value) if isinstance(value, str) else None
    if found is None:
        return None
    numbers = [int(part) for part in found.groups("0")]
    times = (numbers[:3], numbers[3:])
    if any(hour > 23 or minute > 59 or second > 60 for hour, minute, second in times):
        return None
    return [hour * 3600 + minute * 60 + second for hour, minute, second in times]


def _weekday(value: Any) -> int | None:
    written = checks.text.normalise(value) or ""
    named = (re.fullmatch(f"{at}|{day}(day)?", written, re.I) for at, day in enumerate(_DAYS))
    return next((number for number, found in enumerate(named) if found), None)


class Schedule(ResourceType):
    """When the resources that name it in their `schedule` may be applied, by the target's clock.

    It starts no run. `hourly`, `daily`, `weekly`, `monthly`, `never` and `puppet` (twice an hour)
    need not be declared. [Schedules](run.md#schedules) says what becomes of a resource outside
    its schedule.

    ```puppet
    schedule { 'maintenance':
      range   => '22:00 - 04:00',
      weekday => 'Saturday',
      period  => daily,
    }
    exec { '/usr/bin/updatedb': schedule => 'maintenance' }
    ```
    """

    name = "schedule"
    platforms = ("posix", "windows")
    attributes = {
        "name": Attribute("What resources call it.", checks.text),
        "range": Attribute(
            "The times of day. A range may cross midnight.",
            checks.list_of(checks.Check("a range such as `2 - 4` or `22:30 - 4:15`", _range)),
        ),
        "weekday": Attribute(
            "The days. A range belongs to the day on which it begins.",
            checks.list_of(checks.Check("a day's English name, or 0 (Sunday) to 6", _weekday)),
        ),
        "period": Attribute(
            "How often a resource is checked at most. A month is 30 days.", checks.one_of(*_PERIODS)
        ),
        "repeat": Attribute("How many times in each period.", checks.whole_number, 1),
        "periodmatch": Attribute(
            "Whether the period must have passed since the last check (`distance`), or only have "
            "turned, as the day does at midnight (`number`).",
            checks.one_of("distance", "number"),
            "distance",
        ),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        if params["repeat"] == 0:
            raise resource.error("'repeat' must be 1 or more", "repeat")
        if params["repeat"] != 1 and params["periodmatch"] == "number":
            raise resource.error("'repeat' must be 1 with `periodmatch => number`", "repeat")

    def provider(self, resource: CheckedResource) -> str:
        return "inert"


def schedule_of(resource: Resource, index: ResourceIndex) -> dict[str, Any] | None:
    name = resource.parameters.get("schedule", False)
    if name is False:
        return None
    if not isinstance(name, str):
        raise error_at(resource, "'schedule' must be the name of a schedule", "schedule")
    if declared := index.find("schedule", name):
        return declared.params
    if name in _BUILT_IN:
        return {"name": str(name), "periodmatch": "distance", **_BUILT_IN[name]}
    known = [*_BUILT_IN, *(each.params["name"] for each in index.of_type("schedule"))]
    message = f"'schedule' names '{name}', which is not in the catalog"
    raise error_at(resource, message, "schedule", suggest(name, known))


TYPES = [Schedule()]
