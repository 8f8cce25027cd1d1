"""Debian's versions: how they are ordered and asked for."""

import fnmatch
import re
from itertools import zip_longest
from typing import List, Tuple

_BOUND = re.compile(r"([<>]=?|=)\s*([^\s<>=]+)")
_SIGNS = {-1: "<", 0: "=", 1: ">"}


def _parts(text: str) -> Tuple[str, str, str]:
    """The epoch, the upstream version and the revision; empty where not written."""
    epoch, rest = text.split(":", 1) if ":" in text else ("", text)
    upstream, revision = rest.rsplit("-", 1) if "-" in rest else (rest, "")
    return epoch, upstream, revision


def _weights(part: str) -> List[int]:
    """In rising order: a tilde, the end of a word, letters, other signs. Numbers follow words."""
    weights = []
    for word, number in re.findall(r"([^0-9]*)([0-9]*)", part):
        weights += [-1 if sign == "~" else ord(sign) + 256 * (not sign.isalpha()) for sign in word]
        weights += [0, int(number or 0)]
    return weights


def compare(one: str, other: str) -> int:
    """-1, 0 or 1 as `one` is older, equal or newer."""
    for ours, theirs in zip(_parts(one), _parts(other)):
        for left, right in zip_longest(_weights(ours), _weights(theirs), fillvalue=0):
            if left != right:
                return -1 if left < right else 1
    return 0


def _shortened(version: str, wanted: str) -> str:
    """`version` without the parts that `wanted` leaves out."""
    epoch, upstream, revision = _parts(version)
    epoch = f"{epoch or 0}:" if ":" in wanted else ""
    return epoch + upstream + (f"-{revision}" if revision and "-" in wanted else "")


def satisfies(version: str, wanted: str) -> bool:
    """`wanted` is a version, a pattern such as `1.2.*`, or bounds such as `>=1.2 <2`."""
    if "*" in wanted:
        spellings = (version, _shortened(version, wanted))
        return any(fnmatch.fnmatchcase(spelling, wanted) for spelling in spellings)
    return all(
        _SIGNS[compare(_shortened(version, bound), bound)] in signs
        for signs, bound in _BOUND.findall(wanted) or [("=", wanted)]
    )
