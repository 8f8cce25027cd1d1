"""Python's versions (PEP 440): how they are ordered and asked for."""

import re
from typing import Any, List, Tuple

_VERSION = re.compile(
    r"v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?(\d*))?"
    r"(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+.+)?"
)
_CLAUSE = re.compile(r"([<>]=?|[!~]=|={1,3})?\s*([^\s,<>=~!][^\s,<>=~]*)")
_FINAL = 3


def _release(text: str) -> List[int]:
    found = _VERSION.fullmatch(text.lower())
    return [int(part) for part in found.group(2).split(".")] if found else []


def sort_key(text: str) -> Tuple[Any, ...]:
    """A local part (`+cpu`) is left out. What is no valid version sorts first."""
    found = _VERSION.fullmatch(text.lower())
    if not found:
        return -1, text
    epoch, _, stage, number, bare_post, post, dev = found.groups()
    post = bare_post or post
    release = _release(text)
    while release and release[-1] == 0:
        release.pop()
    only_dev = dev is not None and post is None
    rank = {"a": 0, "b": 1}.get(stage[0], 2) if stage else -1 if only_dev else _FINAL
    return (
        int(epoch or 0),
        release,
        (rank, int(number or 0)),
        -1 if post is None else int(post or 0),
        float("inf") if dev is None else int(dev or 0),
    )


def is_prerelease(text: str) -> bool:
    key = sort_key(text)
    return key[0] < 0 or bool(key[2][0] != _FINAL or key[4] != float("inf"))


def _clauses(wanted: str) -> List[Tuple[str, str]]:
    return [("==" if sign in "=" else sign, bound) for sign, bound in _CLAUSE.findall(wanted)]


def specifier(wanted: str) -> str:
    """`ensure` as pip writes it: `>=1 <2` is `>=1,<2`."""
    return ",".join(sign + bound for sign, bound in _clauses(wanted))


def _starts_with(version: str, prefix: List[int]) -> bool:
    return (_release(version) + [0] * len(prefix))[: len(prefix)] == prefix


def _holds(version: str, sign: str, bound: str) -> bool:
    have, want = sort_key(version), sort_key(bound)
    if sign == "~=":
        return have >= want and _starts_with(version, _release(bound)[:-1])
    if sign[0] in "<>":
        return ("<" if have < want else ">" if have > want else "=") in sign
    if bound.endswith(".*"):
        equal = _starts_with(version, _release(bound[:-2]))
    else:
        equal = have == want and bound.partition("+")[2] in ("", version.partition("+")[2])
    return equal != (sign == "!=")


def satisfies(version: str, wanted: str) -> bool:
    return all(_holds(version, sign, bound) for sign, bound in _clauses(wanted))
