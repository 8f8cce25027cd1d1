"""Noticing that a compilation has used something which may be different a moment later.

Whatever reads the clock, chance, a file outside the modules, or runs Ruby that might, calls
`note()`. Such a catalog is never given to another host. There is one mark for all threads, so
that no caller needs a context: another thread's note can only prevent sharing.
"""

_mark = object()


def note() -> None:
    global _mark
    _mark = object()


def mark() -> object:
    """The same object for as long as nothing is noted."""
    return _mark
