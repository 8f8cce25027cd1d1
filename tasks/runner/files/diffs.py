"""Showing how a file's content would change."""

from typing import List, Optional

LARGEST_DIFFED = 1 << 20
TOO_LARGE = "(too large to compare)\n"


def _lines(data: bytes) -> List[str]:
    *whole, rest = data.decode("utf-8", "backslashreplace").split("\n")
    lines = [line + "\n" for line in whole]
    return [*lines, rest + "\n\\ No newline at end of file\n"] if rest else lines


def unified(path: str, old: Optional[bytes], new: Optional[bytes], context: int = 3) -> str:
    from .hunks import hunks

    old, new = old or b"", new or b""
    if max(len(old), len(new)) > LARGEST_DIFFED:
        return TOO_LARGE
    if b"\0" in old or b"\0" in new:
        return "(binary content differs)\n"
    found = hunks(_lines(old), _lines(new), context)
    body = "".join(head + "\n" + "".join(lines) for head, lines in found)
    return body and f"--- {path}\n+++ {path}\n{body}"
