"""Writing to stdout and stderr. All text passes through here, and none of it can act as escapes."""

import json
import os
import re
import select
import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

# C0 and C1 controls but tab and newline, and the marks that reorder or break a line of text.
_CONTROLS = {
    chr(code).encode(): chr(code).encode("unicode_escape")
    for code in (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
    if chr(code) not in "\t\n"
}
_NOT_SHORT_CONTROLS = bytes(byte for byte in range(256) if bytes([byte]) not in _CONTROLS)
# A pattern for each first byte, because a search for a fixed beginning is much faster.
_LONG_CONTROLS = [
    re.compile(b"|".join(control for control in _CONTROLS if len(control) == size))
    for size in (2, 3)
]
_WIDTH = 100


class Line(NamedTuple):
    """Text, which is never markup and may hold newlines, with a rich style such as "bold red"."""

    text: str
    style: str = ""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def two_columns(rows: list[list[Any]]) -> list[Line]:
    """Names, each with as much of its description as fits on the same line."""
    width = max((len(name) for name, _ in rows), default=0)
    room = max(_WIDTH - width - 2, _WIDTH // 3)
    return [
        Line(f"{name:{width}}  {textwrap.shorten(about or '', room, placeholder=' ...')}".rstrip())
        for name, about in rows
    ]


def wrapped(text: str, indent: int, *, hanging: int = 0) -> Line:
    """Long lines are broken between words, and the author's own line breaks stay."""
    lines = []
    for line in text.strip().split("\n"):
        margin = " " * (indent + len(line) - len(line.lstrip()))
        wrapper = textwrap.TextWrapper(
            _WIDTH, margin, margin + " " * hanging, break_long_words=False, break_on_hyphens=False
        )
        lines.append(wrapper.fill(line.strip()))
    return Line("\n".join(lines))


def printable(text: str) -> str:
    """Spell out control characters, so that a target cannot move the cursor or forge a line."""
    if text.isprintable():
        return text
    data = text.encode(errors="surrogatepass").replace(b"\r\n", b"\n").removesuffix(b"\r")
    # Binary data has too many of these to take them one at a time.
    for byte in set(data.translate(None, _NOT_SHORT_CONTROLS)):
        data = data.replace(bytes([byte]), _CONTROLS[bytes([byte])])
    for pattern in () if text.isascii() else _LONG_CONTROLS:
        data = pattern.sub(lambda found: _CONTROLS[found[0]], data)
    return data.decode(errors="surrogatepass")


class Outlet:
    """stdout or stderr. Unbuffered, and silent once its reader has gone."""

    def __init__(self, descriptor: int, color: bool | None) -> None:
        self.descriptor = descriptor
        self.is_terminal = os.isatty(descriptor)
        self.can_redraw = self.is_terminal and os.environ.get("TERM") != "dumb"
        self.color = self.can_redraw and not os.environ.get("NO_COLOR") if color is None else color
        self.error: OSError | None = None

    def paint(self, text: str, style: str = "") -> str:
        text = printable(text)
        return _render(text, style) if style and self.color else text

    def format(self, lines: Iterable[Line]) -> str:
        return "".join(f"{self.paint(*line)}\n" for line in lines)

    def print(self, *lines: Line) -> None:
        self.write(self.format(lines))

    def write(self, text: str) -> None:
        """Write text that has been through `paint`, or that holds nothing from outside orch."""
        data = memoryview(text.encode(errors="backslashreplace"))
        while data and self.error is None:
            try:
                data = data[os.write(self.descriptor, data) :]
            except BlockingIOError:  # Another program left the shared descriptor non-blocking.
                select.select([], [self.descriptor], [])
            except OSError as error:
                self.error = error


def _render(text: str, style: str) -> str:
    from rich.style import Style

    return Style.parse(style).render(text)


class Screen:
    def __init__(self, color: bool | None = None) -> None:
        self.out = Outlet(1, color)
        self.err = Outlet(2, color)

    def warn(self, message: str) -> None:
        self.err.print(Line(f"Warning: {message}", "yellow"))

    def print_json(self, document: Any) -> None:
        self.out.write(to_json(document, indent=2) + "\n")


def to_json(data: Any, indent: int | None = None) -> str:
    """In ASCII, which is safe on any terminal and in any locale."""
    return json.dumps(data, indent=indent, default=str)
