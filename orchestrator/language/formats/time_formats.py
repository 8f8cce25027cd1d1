"""Reads and writes timestamps and timespans, with the directives of Ruby's `strftime`.

The C library's `strftime` lacks several of them, and depends on the locale.
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from orchestrator.language import limits
from orchestrator.language.values import PuppetError
from orchestrator.language.values.times import SECOND, Timespan, Timestamp

_DIRECTIVE = re.compile(r"%(?P<flags>[-_0^#]*)(?P<width>\d*)(?P<colons>:*)(?P<kind>.)", re.DOTALL)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_COMBINED = {
    "c": "%a %b %e %H:%M:%S %Y",
    "D": "%m/%d/%y",
    "x": "%m/%d/%y",
    "F": "%Y-%m-%d",
    "T": "%H:%M:%S",
    "X": "%H:%M:%S",
    "R": "%H:%M",
    "r": "%I:%M:%S %p",
    "v": "%e-%^b-%Y",
}
_ZONE_HOURS = {
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
_UNITS = {"D": 86400 * SECOND, "H": 3600 * SECOND, "M": 60 * SECOND, "S": SECOND}

TIMESTAMP_FORMATS = [
    f"%F{time}{zone}" for zone in (" %Z", "") for time in ("T%T.%N", "T%T", " %T.%N", " %T", "")
]
TIMESPAN_FORMATS = [
    *("%D-%H:%M:%S.%N", "%H:%M:%S.%N", "%M:%S.%N", "%S.%N"),
    *("%D-%H:%M:%S", "%H:%M:%S", "%D-%H:%M", "%S"),
]


def _zone(name: str | None) -> tzinfo:
    if name is None or name == "default":
        return UTC
    if name == "current":
        return datetime.now().astimezone().tzinfo or UTC
    if name.upper() in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name.upper()]))
    match = re.fullmatch(r"(?:UTC|GMT)?([-+])([01]?\d|2[0-3]):?([0-5]\d)?", name)
    if not match:
        raise PuppetError(f"Illegal timezone '{name}'")
    offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(-offset if match[1] == "-" else offset)


def _width(directive: re.Match[str], default: int) -> int:
    return limits.width(int(directive["width"] or default))


def _pad(number: int, directive: re.Match[str], width: int, filler: str = "0") -> str:
    flags = directive["flags"]
    filler = " " if "_" in flags else "0" if "0" in flags else filler
    return str(number).rjust(0 if "-" in flags else _width(directive, width), filler)


def _fraction(nanoseconds: int, directive: re.Match[str]) -> str:
    digits = _width(directive, 3 if directive["kind"] == "L" else 9)
    return f"{nanoseconds % SECOND:09}".ljust(digits, "0")[:digits]


def format_timestamp(value: Timestamp, template: str, zone: str | None = None) -> str:
    try:
        time = (_EPOCH + timedelta(seconds=value.nanoseconds // SECOND)).astimezone(_zone(zone))
    except OverflowError:
        raise PuppetError("The Timestamp is not within the years 1 to 9999") from None
    numbers = {
        "Y": (time.year, 1),
        "C": (time.year // 100, 2),
        "y": (time.year % 100, 2),
        "m": (time.month, 2),
        "j": (time.timetuple().tm_yday, 3),
        "M": (time.minute, 2),
        "S": (time.second, 2),
        "s": (value.nanoseconds // SECOND, 1),
        "u": (time.isoweekday(), 1),
        "w": (time.isoweekday() % 7, 1),
        "G": (time.isocalendar().year, 1),
        "g": (time.isocalendar().year % 100, 2),
        "V": (time.isocalendar().week, 2),
        "U": (int(time.strftime("%U")), 2),
        "W": (int(time.strftime("%W")), 2),
        **dict.fromkeys("de", (time.day, 2)),
        **dict.fromkeys("Hk", (time.hour, 2)),
        **dict.fromkeys("Il", (time.hour % 12 or 12, 2)),
    }
    month, day = _MONTHS[time.month - 1], _DAYS[time.weekday()]
    half = "am" if time.hour < 12 else "pm"
    words = {"B": month, "b": month[:3], "h": month[:3], "A": day, "a": day[:3], "P": half}
    words |= {"p": half.upper(), "n": "\n", "t": "\t", "%": "%"}
    words["Z"] = "UTC" if zone in (None, "default") else ""

    def fill(directive: re.Match[str]) -> str:
        kind, flags = directive["kind"], directive["flags"]
        if kind in numbers:
            number, width = numbers[kind]
            return _pad(number, directive, width, " " if kind in "ekl" else "0")
        if kind in "LN":
            return _fraction(value.nanoseconds, directive)
        if kind == "z":
            offset = time.strftime("%z")
            parts = [offset[:3], offset[3:], "00"][: max(2, len(directive["colons"]) + 1)]
            return directive["colons"][:1].join(parts)
        text = _DIRECTIVE.sub(fill, _COMBINED[kind]) if kind in _COMBINED else words.get(kind)
        if text is None:
            return directive[0]
        if "#" in flags and text.isupper():
            text = text.lower()
        elif "^" in flags or "#" in flags:
            text = text.upper()
        return text.rjust(_width(directive, 0), "0" if "0" in flags else " ")

    return _DIRECTIVE.sub(fill, template)


def format_timespan(value: Timespan, template: str) -> str:
    """The largest unit that the template names takes all that is above it."""
    total = abs(value.nanoseconds)
    kinds = {directive["kind"] for directive in _DIRECTIVE.finditer(template)}
    largest = next((kind for kind in "DHMSLN" if kind in kinds), None)
    wraps = {"H": 24, "M": 60, "S": 60}

    def fill(directive: re.Match[str]) -> str:
        kind = directive["kind"]
        if kind in _UNITS:
            count = total // _UNITS[kind]
            count = count if kind == largest else count % wraps[kind]
            return _pad(count, directive, 1 if kind == "D" else 2)
        if kind == largest:
            return str(total // 10**6 if kind == "L" else total)
        if kind in "LN":
            digits = _fraction(total, directive)
            return (digits.rstrip("0") or "0") if "-" in directive["flags"] else digits
        if kind != "%":
            raise PuppetError(f"Bad format specifier '{directive[0]}' in '{template}'")
        return "%"

    return "-" * (value.nanoseconds < 0) + _DIRECTIVE.sub(fill, template)


def _scan(text: str, template: str, patterns: dict[str, str]) -> dict[str, str] | None:
    kinds = []

    def piece(match: re.Match[str]) -> str:
        kind = match["kind"]
        if kind is None or kind == "%":
            return r"\s*" if match[0].isspace() else re.escape(match[0][0])
        if kind not in patterns:
            raise PuppetError(f"Bad format specifier '{match[0]}' in '{template}'")
        kinds.append(kind)
        return f" ?({patterns[kind]})"

    match = re.fullmatch(re.sub(f"{_DIRECTIVE.pattern}|.", piece, template), text, re.IGNORECASE)
    return dict(zip(kinds, match.groups(), strict=True)) if match else None


def _scanned_fraction(fields: dict[str, str]) -> int:
    return int(fields.get("N", fields.get("L", "")).ljust(9, "0")[:9])


def parse_timespan(text: str, templates: list[str]) -> Timespan:
    for template in templates:
        fields = _scan(text.removeprefix("-"), template, dict.fromkeys("DHMSLN", r"\d+"))
        if fields is not None:
            total = sum(int(fields.get(kind, 0)) * unit for kind, unit in _UNITS.items())
            total += _scanned_fraction(fields)
            return Timespan(-total if text.startswith("-") else total)
    raise PuppetError(f"Unable to parse '{text}' using any of the formats {', '.join(templates)}")


_TIMESTAMP_FIELDS = {
    **dict.fromkeys("ymdeHkIlMS", r"\d\d?"),
    **dict.fromkeys("LNs", r"\d+"),
    **dict.fromkeys("aA", "[a-z]+"),
    **dict.fromkeys("bBh", "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)),
    **dict.fromkeys("pP", "[ap]m"),
    **dict.fromkeys("zZ", r"[a-z]+|[a-z]*[-+]\d\d?:?(?:\d\d)?"),
    "Y": r"\d{4}",
    "j": r"\d{1,3}",
}


def parse_timestamp(text: str, templates: list[str], zone: str | None) -> Timestamp:
    for template in templates:
        template = _DIRECTIVE.sub(lambda each: _COMBINED.get(each["kind"], each[0]), template)
        if (fields := _scan(text, template, _TIMESTAMP_FIELDS)) is not None:
            try:
                return Timestamp(_seconds(fields, zone) * SECOND + _scanned_fraction(fields))
            except (ValueError, OverflowError):
                continue
    raise PuppetError(f"Unable to parse '{text}' using any of the formats {', '.join(templates)}")


def _seconds(fields: dict[str, str], zone: str | None) -> int:
    def field(kinds: str, otherwise: object = "") -> str:
        return next((fields[kind] for kind in kinds if kind in fields), str(otherwise))

    if "s" in fields:
        return int(fields["s"])
    if zone is not None and field("zZ"):
        raise PuppetError("A timezone cannot be given both in the text and as an argument")
    short_year = int(field("y", 70))
    year = int(field("Y", short_year + (1900 if short_year >= 69 else 2000)))
    named_month = [name[:3] for name in _MONTHS].index(field("bBh", "Jan")[:3].capitalize()) + 1
    hour = int(field("HkIl", 0))
    if half := field("pP"):
        hour = hour % 12 + 12 * (half.lower() == "pm")
    date = year, int(field("m", named_month)), int(field("de", 1))
    clock = hour, int(field("M", 0)), int(field("S", 0))
    time = datetime(*date, *clock, tzinfo=_zone(field("zZ") or zone))
    return int((time + timedelta(days=int(field("j", 1)) - 1)).timestamp())
