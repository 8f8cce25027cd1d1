from datetime import datetime

import pytest

from tasks.runner.schedules import why_not_now
from tests.compiling import steps_of

NIGHT = "range => '22:00 - 04:00', weekday => 'Saturday'"
NUMBER = "periodmatch => number, period =>"


def moment(text):
    """A day of March 2025, whose first was a Saturday, and a time."""
    return text and int(datetime.fromisoformat(f"2025-03-{text}").timestamp())


@pytest.mark.parametrize(
    ("attributes", "now", "checked", "expected"),
    [
        ("range => '2 - 4'", "01 01:59:59", None, False),
        ("range => '2 - 4'", "01 04:00:00", None, True),
        ("range => '2 - 4'", "01 04:00:01", None, False),
        ("range => ['2-3', '5:30-5:30:10']", "01 05:30:05", None, True),
        ("range => '3 - 3'", "01 02:00", None, True),
        (NIGHT, "01 23:00", None, True),
        (NIGHT, "02 02:00", None, True),
        (NIGHT, "01 02:00", None, False),
        (NIGHT, "02 23:00", None, False),
        ("weekday => [tues, '0']", "02 12:00", None, True),
        ("weekday => [tues, '0']", "03 12:00", None, False),
        ("period => hourly, repeat => 6", "01 12:09:59", "01 12:00", False),
        ("period => hourly, repeat => 6", "01 12:10", "01 12:00", True),
        ("period => daily", "02 11:00", "01 12:00", False),
        ("period => daily", "02 11:00", "20 12:00", True),
        ("period => never", "02 11:00", None, False),
        (f"{NUMBER} daily", "02 00:01", "01 23:59", True),
        (f"{NUMBER} daily", "01 23:59", "01 00:01", False),
        (f"{NUMBER} hourly", "02 12:00", "01 12:00", True),
        (f"{NUMBER} weekly", "02 00:01", "01 23:00", True),
        (f"{NUMBER} weekly", "08 23:00", "02 00:01", False),
        (f"{NUMBER} monthly", "31 23:00", "01 00:01", False),
    ],
)
def test_when_a_schedule_applies(attributes, now, checked, expected):
    code = f"notify {{ 'a': schedule => s }} schedule {{ 's': {attributes} }}"
    schedule = steps_of(code).steps[0]["schedule"]
    assert (why_not_now(schedule, moment(now), moment(checked)) is None) == expected
