import re
from collections.abc import Iterable, Sequence
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import records

_TIMES = ("minute", "hour", "monthday", "month", "weekday")
_DAYS = "sunday monday tuesday wednesday thursday friday saturday"
_MONTHS = "january february march april may june july august september october november december"
_SPECIALS = ("reboot", "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly")
_RANGE = re.compile(r"(?:\*|([0-9]+)-([0-9]+))(?:/0*[1-9][0-9]*)?|([0-9]+)")
_USER = checks.matching("a user's name", r"[^\s\0/:-][^\n\r\0/:]*")


def _time(what: str, low: int, high: int, names: Sequence[str] = ()) -> Attribute:
    numbers = {word: str(n) for n, name in enumerate(names, low) for word in (name, name[:3])}

    def is_valid(part: str) -> bool:
        found = _RANGE.fullmatch(part)
        return found is not None and all(low <= int(n) <= high for n in found.groups() if n)

    def normalise(value: Any) -> str | None:
        written = ",".join(checks.list_of(checks.text).normalise(value) or ()).lower()
        parts = [numbers.get(part, part) for part in written.split(",")]
        if parts == ["absent"]:
            return "*"
        return ",".join(parts) if all(map(is_valid, parts)) else None

    accepts = (
        f"a number from {low} to {high}, {'an English name, ' if names else ''}"
        "a range such as `1-5` or `*/2`, an array of these, or `absent`"
    )
    return Attribute(f"The {what}; every one for a new job.", checks.Check(accepts, normalise))


class Cron(ResourceType):
    """A job in a user's crontab, found by the `# Puppet Name:` comment above it.

    A job without a name that has the same command and schedule counts as this one. What is not
    given keeps its value: `absent` resets a field to `*`. The resource runs after its user, and
    waits for the `crontab` program.

    ```puppet
    cron { 'logrotate':
      command => '/usr/sbin/logrotate /etc/logrotate.conf',
      user    => 'root',
      hour    => 2,
      minute  => [0, 30],
    }
    ```
    """

    name = "cron"
    auditable = ("ensure", "command", *_TIMES, "special", "environment")
    attributes = {
        "name": Attribute(
            "The name in the comment.", checks.matching("one line", r"[ \t]*[^\s\0][^\n\r\0]*")
        ),
        "ensure": records.ENSURE,
        "command": Attribute(
            "What to run. A new job needs it. Cron reads `%` as a line break, and `\\%` as `%`.",
            checks.matching("a command of one line", r"\s*[^\s\0][^\n\r\0]*\s*"),
        ),
        "minute": _time("minute", 0, 59),
        "hour": _time("hour", 0, 23),
        "monthday": _time("day of the month", 1, 31),
        "month": _time("month", 1, 12, _MONTHS.split()),
        "weekday": _time("day of the week", 0, 7, _DAYS.split()),
        "special": Attribute(
            "A named schedule, in place of the five fields.", checks.one_of(*_SPECIALS, "absent")
        ),
        "environment": Attribute(
            "Settings written above the job. Cron applies them to the jobs below it too.",
            checks.list_of(
                checks.matching("`NAME=value` or `absent`", r"absent|[ \t]*\w+[ \t]*=[^\n\r\0]*\s*")
            ),
        ),
        "user": Attribute("Whose crontab holds it; by default the user that orch runs as.", _USER),
        "target": Attribute("Another name for `user`.", _USER),
        "provider": records.only_provider("crontab"),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        records.settle_ensure(resource, (*_TIMES, "command", "special", "environment", "user"))
        if "target" in params:
            target = params.pop("target")
            if params.setdefault("user", target) != target:
                raise resource.error("'user' and 'target' name different users", "target")
        for name in params.keys() & {"name", "command"}:
            params[name] = params[name].strip()
        if "environment" in params:
            settings = params["environment"]
            params["environment"] = [line.strip() for line in settings if line != "absent"]
        timed = [name for name in _TIMES if params.get(name, "*") != "*"]
        if params.get("special", "absent") != "absent":
            if timed:
                raise resource.error(f"give either 'special' or '{timed[0]}', not both", "special")
        elif timed or "special" in params:
            params["special"] = ""

    def canonical_name(self, name: str, platform: str) -> str:
        return name.strip()

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        return [index.find("user", resource.params.get("user"))]


TYPES = [Cron()]
