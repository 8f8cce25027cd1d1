"""The permissions of a file that a copy replaces."""


def mode_over(old: int, source: int) -> int:
    """Its own, except that a program stays runnable and what was private is not shown to all."""
    mode = old & 0o777
    if mode & 0o004 and not source & 0o004:
        mode &= source | 0o700
    if source & 0o100 and not mode & 0o111:
        mode |= (mode & 0o444) >> 2 & source
    return mode
