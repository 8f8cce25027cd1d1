"""Showing how a file's content would change."""

from typing import List, Optional

LARGEST_DIFFED = 1 << 20
TOO_LARGE = "(too large to compare)\n"


def _lines(data: bytes) -> List[str]:
    *whole, rest = data.decode("utf-8", "backslashreplace").split("\n")
    lines = [line + "\n" for line in whole]
    return [*lines, rest + "\n\\ No newline at end of file\n"] if rest else lines


def unified(path: str, old: Optional[bytes], new: Optional[bytes], context: int = 3) -> str:
    import difflib

    old, new = old or b"", new or b""
    if max(len(old), len(new)) > LARGEST_DIFFED:
        return TOO_LARGE
    if b"\0" in old or b"\0" in new:
        return "(binary content differs)\n"
    return "".join(difflib.unified_diff(_lines(old), _lines(new), path, path, n=context))
