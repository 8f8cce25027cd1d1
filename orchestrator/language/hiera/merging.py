"""The four ways to combine what several sources hold for one key."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any, TypeVar

import msgspec

from orchestrator.language import types
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.values import PuppetError, Type, fingerprint, flatten, is_true

_Source = TypeVar("_Source")
_STRATEGIES = ("first", "unique", "hash", "deep")
_DEEP_OPTIONS = {
    "knockout_prefix": "Optional[String[1]]",
    "merge_debug": "Optional[Boolean]",
    "merge_hash_arrays": "Optional[Boolean]",
    "sort_merged_arrays": "Optional[Boolean]",
}
_MERGEABLE = {"hash": "Hash[String, Data]", "unique": "Variant[Scalar, Array[Data]]"}


@cache
def _type(text: str) -> Type:
    return types.parse(text)


class Merge(msgspec.Struct, frozen=True):
    strategy: str = "first"
    knockout_prefix: str | None = None
    merge_hash_arrays: bool = False
    sort_merged_arrays: bool = False

    def over(self, sources: Sequence[_Source], read: Callable[[_Source], Any]) -> Any:
        """The merged value of `sources`, of which the first has the highest priority."""
        result = UNSET
        for source in sources:
            value = read(source)
            if value is UNSET:
                continue
            if self.strategy == "first":
                return value
            if result is not UNSET:
                result = self._combine(result, value)
            elif self.strategy == "unique" and len(sources) > 1:
                result = flatten([value])
            elif self.strategy == "unique" and isinstance(value, list):
                result = _distinct(value)
            else:
                result = value
        return result

    def _combine(self, high: Any, low: Any) -> Any:
        if self.strategy == "deep":
            return self._deep(high, low)
        expected = _type(_MERGEABLE[self.strategy])
        for value in (high, low):
            if not expected.is_instance(value):
                problem = types.mismatch(expected, value)
                raise PuppetError(f"A '{self.strategy}' merge {problem}")
        return low | high if self.strategy == "hash" else _distinct(flatten([high, low]))

    def _deep(self, high: Any, low: Any) -> Any:
        if high is None:
            return low
        if not is_true(low):
            return high
        if isinstance(high, dict):
            if not isinstance(low, dict):
                return high or low
            # A value with no counterpart meets itself, which drops its knockouts and duplicates.
            return low | {
                key: self._deep(item, low[key] if is_true(low.get(key)) else item)
                for key, item in high.items()
            }
        if isinstance(high, list):
            return self._deep_array(high, low)
        return high if self._knocked_out(high) is None else ""

    def _deep_array(self, high: list[Any], low: Any) -> list[Any]:
        if self.knockout_prefix:
            if self.knockout_prefix in high:
                low = [] if isinstance(low, list) else None
            marks = [item for item in high if self._knocked_out(item) is not None]
            high = [item for item in high if item not in marks]
            if isinstance(low, list):
                gone = {*marks, *map(self._knocked_out, marks)}
                low = [item for item in low if not (isinstance(item, str) and item in gone)]
        if not isinstance(low, list):
            return high
        if self.merge_hash_arrays and all(isinstance(item, dict) for item in (*high, *low)):
            merged = [self._deep(*pair) for pair in zip_longest(high, low)]
        else:
            merged = _distinct([*low, *high])
        try:
            return sorted(merged) if self.sort_merged_arrays else merged
        except TypeError:
            raise PuppetError("sort_merged_arrays met values that have no order") from None

    def _knocked_out(self, value: Any) -> str | None:
        """What `value` removes, if it starts with the prefix, which is a pattern in Puppet."""
        if not self.knockout_prefix or not isinstance(value, str):
            return None
        try:
            rest = re.sub(f"(?m)^{self.knockout_prefix}", "", value)
        except re.error:
            raise PuppetError("knockout_prefix is not a valid regular expression") from None
        return None if rest == value else rest


FIRST = Merge()
HASH = Merge("hash")


def parse_merge(given: Any) -> Merge:
    """From a strategy's name, or a hash of `strategy` and its options."""
    if given is None:
        return FIRST
    options = dict(given) if isinstance(given, dict) else {"strategy": given}
    strategy = options.pop("strategy", None)
    if strategy is None:
        raise PuppetError("The hash given as 'merge' must name a 'strategy'")
    if strategy == "default":
        strategy = "first"
    if strategy not in _STRATEGIES:
        raise PuppetError(f"Unknown merge strategy '{strategy}'; use {', '.join(_STRATEGIES)}")
    for name, value in options.items():
        if strategy != "deep" or name not in _DEEP_OPTIONS:
            raise PuppetError(f"A '{strategy}' merge has no option '{name}'")
        if not (expected := _type(_DEEP_OPTIONS[name])).is_instance(value):
            raise PuppetError(f"The merge option '{name}' {types.mismatch(expected, value)}")
    options.pop("merge_debug", None)
    return Merge(strategy, **options)


def _distinct(values: list[Any]) -> list[Any]:
    seen: dict[Any, Any] = {}
    for value in values:
        seen.setdefault(fingerprint(value), value)
    return list(seen.values())
