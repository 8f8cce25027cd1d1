"""Treating what eyaml has decrypted as a secret, although the catalog holds a plain string."""

from collections.abc import Iterable
from typing import Any

from orchestrator.catalog.spec import Declared

# Shorter text turns up by chance. One line of a longer secret does so more easily.
_SHORTEST = 4
_SHORTEST_LINE = 12


def telling_forms(secrets: Iterable[str]) -> set[str]:
    """Each secret, and its lines, which a template may have indented."""
    whole = {secret.strip() for secret in secrets if len(secret.strip()) >= _SHORTEST}
    lines = (line.strip() for secret in whole for line in secret.splitlines())
    return whole | {line for line in lines if len(line) >= _SHORTEST_LINE and line[:5] != "-----"}


def mark_decrypted(resources: Iterable[Declared], secrets: Iterable[str]) -> None:
    """An attribute that holds one becomes sensitive, which hides the value that it replaces too."""
    forms = telling_forms(secrets)
    for resource in resources if forms else ():
        resource.sensitive.update(
            name for name, value in resource.params.items() if _holds(value, forms)
        )


def _holds(value: Any, forms: set[str]) -> bool:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return any(form in value for form in forms)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(_holds(item, forms) for item in items)
