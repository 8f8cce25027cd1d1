"""Merging the nested maps that hold settings and facts."""

from typing import Any


def deep_merge(weak: Any, strong: Any) -> Any:
    if not isinstance(weak, dict) or not isinstance(strong, dict):
        return strong
    return weak | {key: deep_merge(weak.get(key), value) for key, value in strong.items()}
