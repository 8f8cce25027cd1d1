"""Keeping known secrets out of what a target reports, whatever program echoed them."""

from collections.abc import Iterable
from typing import Any

REDACTED = "[redacted]"
# Hiding every "1" or "no" would garble the report, and show what was hidden.
_SHORTEST = 4


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        stripped = {secret.strip() for secret in secrets}
        self._secrets = sorted(
            (secret for secret in stripped if len(secret) >= _SHORTEST), key=len, reverse=True
        )

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return text

    def data(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.data(item) for item in value]
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        return value
