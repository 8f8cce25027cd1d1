"""RPM's versions: how they are written, ordered and asked for."""

import fnmatch
import re
from typing import Any, List, NamedTuple, Optional, Tuple

_ARCH = re.compile(
    r"(.+)\.(noarch|x86_64(?:_v\d)?|i[3-6]86|aarch64|armv\d\w*|ppc(?:64(?:le)?)?|s390x?|riscv64)"
)
_BOUND = re.compile(r"([<>]=?|=)\s*([^\s<>=]+)")
_SIGNS = {-1: "<", 0: "=", 1: ">"}


class Version(NamedTuple):
    """A part that was not written is None."""

    epoch: Optional[int]
    version: str
    release: Optional[str]


def split_arch(text: str) -> Tuple[str, Optional[str]]:
    found = _ARCH.fullmatch(text)
    return (found.group(1), found.group(2)) if found else (text, None)


def parse(text: str) -> Version:
    epoch, _, rest = split_arch(text)[0].rpartition(":")
    version, _, release = rest.partition("-")
    return Version(int(epoch) if epoch.isdigit() else None, version, release or None)


def _segments(text: str) -> List[Tuple[int, Any]]:
    """In rising order: a tilde, the end of the text, a caret, letters, digits."""
    segments: List[Tuple[int, Any]] = [
        (4, int(part)) if part.isdigit() else ({"~": 0, "^": 2}.get(part, 3), part)
        for part in re.findall(r"[0-9]+|[A-Za-z]+|[~^]", text)
    ]
    return [*segments, (1, "")]


def sort_key(text: str) -> Tuple[Any, ...]:
    epoch, version, release = parse(text)
    return epoch or 0, _segments(version), _segments(release or "")


def compare(version: str, wanted: str) -> int:
    """-1, 0 or 1 as `version` is older, equal or newer, in the parts that `wanted` has."""
    for part, have, want in zip(parse(wanted), sort_key(version), sort_key(wanted)):
        if part is not None and have != want:
            return -1 if have < want else 1
    return 0


def is_range(wanted: str) -> bool:
    return wanted[0] in "<>="


def satisfies(version: str, wanted: str) -> bool:
    """`wanted` is a version, a pattern such as `1.2.*`, or bounds such as `>=1.2 <2`."""
    if is_range(wanted):
        bounds = _BOUND.findall(wanted)
        return all(_SIGNS[compare(version, bound)] in signs for signs, bound in bounds)
    if "*" in wanted:
        return all(
            want is None or fnmatch.fnmatchcase(str(have or 0), str(want))
            for have, want in zip(parse(version), parse(wanted))
        )
    return compare(version, wanted) == 0
