"""Keeping the `user:password@` of URLs out of reports."""

import re


def redact_logins(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]+@", "[redacted]@", text)


def without_logins(text: str) -> str:
    """Leaves URLs that still work. Only HTTP's logins go: an SSH URL needs its user."""
    return re.sub(r"(?i)(https?://)[^/\s]*@", r"\1", text)
