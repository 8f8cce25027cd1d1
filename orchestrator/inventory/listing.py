"""What `orch inventory show` says about targets, with secrets hidden."""

import math
import re
from collections.abc import Sequence
from typing import Any

from orchestrator.errors import InputError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.transport_config import UnusableTargetError
from orchestrator.inventory.tree import Member
from transports.options import SECRET_KEYS

HIDDEN = "[hidden]"

# Vars, facts and other transports' options have no schema: their names are all there is to go by.
_SECRET_NAME = re.compile(
    r"passw|passphrase|secret|token|credential|(api|access|auth|license)[-_]?key"
    r"|(?<![a-z])(pass|pwd|pw|psk)(?![a-z])|private_?key",
    re.IGNORECASE,
)
_URI_PASSWORD = re.compile(r"(://[^\s:/]*:)\S*@")
_JUMP_PASSWORD = re.compile(r"((?:^|,)\s*(?:\w+://)?[^:,]*:)(?!//)[^,]*@")


def describe_targets(
    inventory: Inventory, members: Sequence[Member], *, detail: bool
) -> tuple[list[Any], list[str]]:
    """Each target's name, or with `detail` its settings; and why some cannot be used.

    A target that orch cannot reach is still listed, so that a mixed inventory can be browsed.
    """
    described: list[Any] = []
    problems: dict[str, list[InputError]] = {}
    for member in members:
        try:
            described.append(_detail(inventory, member) if detail else member.name)
            with inventory.plugins.paused():  # A list of names is not worth a prompt.
                inventory.options(member, inventory.config(member))
        except InputError as error:
            if detail and not isinstance(error, UnusableTargetError):
                raise
            problems.setdefault(str(error.position), []).append(error)
    return described, [
        f"{first.position or 'The command line'}: {first.message}"
        + (f", and likewise for {len(rest)} more." if rest else ".")
        for first, *rest in problems.values()
    ]


def _detail(inventory: Inventory, member: Member) -> dict[str, Any]:
    config, data = inventory.config(member), inventory.data(member, HIDDEN)
    options = {
        key: HIDDEN if setting.from_plugin else setting.value
        for key, setting in config.settings.items()
    }
    transport = config.transport.value
    return {
        "name": member.name,
        "uri": member.uri.text if member.uri else None,
        "alias": member.aliases,
        "config": {"transport": transport, transport: _hide_secrets(options)},
        "vars": _hide_secrets(data.vars),
        "features": list(data.features),
        "facts": _hide_secrets(data.facts),
        # Programs that read Bolt's JSON expect the key; orch runs no hooks.
        "plugin_hooks": {},
        "groups": [group.name for group in member.groups()],
    }


def _hide_secrets(value: Any, key: str = "") -> Any:
    secret = key in SECRET_KEYS or _SECRET_NAME.search(key)
    if secret and value is not None and not isinstance(value, bool):
        return HIDDEN
    if isinstance(value, dict):
        return {name: _hide_secrets(item, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_hide_secrets(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no way to write it.
    if not isinstance(value, str):
        return value
    if "PRIVATE KEY" in value:
        return HIDDEN
    return (_JUMP_PASSWORD if key == "proxyjump" else _URI_PASSWORD).sub(rf"\1{HIDDEN}@", value)
