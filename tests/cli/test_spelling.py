"""Binary output is spelled out in bulk, and must read as it would a character at a time."""

import random

from orchestrator.actions.capture import _decode
from orchestrator.cli.output.screen import printable


def test_bytes_that_are_not_utf8():
    data = random.Random(1).randbytes(50_000) + "?é€😀\\".encode() + b"\xf0\x9f"
    characters = data.decode(errors="surrogateescape")
    assert _decode(data) == "".join(
        f"\\x{ord(each) & 0xFF:02X}" if "\udc80" <= each <= "\udcff" else each
        for each in characters
    )


def test_control_characters():
    assert printable("a\0\x1b\r\n\t\x7f\x9b\xa0\u202e\u2069\u2030\udcff\rb\r") == (
        "a\\x00\\x1b\n\t\\x7f\\x9b\xa0\\u202e\\u2069\u2030\udcff\\rb"
    )
