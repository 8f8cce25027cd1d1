"""What `orch secret` does: it has a plugin make keys, encrypt or decrypt. Nothing is recorded."""

import json
from typing import Any

from orchestrator.errors import InputError
from orchestrator.inventory.plugins.resolver import Resolver
from orchestrator.project.settings import Project
from orchestrator.secrecy import Secrets
from orchestrator.session.events import Ask
from orchestrator.session.flags import checked
from orchestrator.session.plugins import LocalController


def create_keys(project: Project, ask: Ask, plugin: str, force: bool) -> Any:
    arguments = {"force": checked("force", force, bool)}
    return _run(project, ask, plugin, "secret_createkeys", arguments)


def encrypt(project: Project, ask: Ask, plugin: str, plaintext: str) -> str:
    arguments = {"plaintext_value": _text("plaintext", plaintext)}
    with Secrets([plaintext]).hidden_in_errors():
        return _as_text(_run(project, ask, plugin, "secret_encrypt", arguments))


def decrypt(project: Project, ask: Ask, plugin: str, ciphertext: str) -> str:
    arguments = {"encrypted_value": _text("ciphertext", ciphertext)}
    return _as_text(_run(project, ask, plugin, "secret_decrypt", arguments))


def _as_text(answer: Any) -> str:
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"the {name} must be text, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeError:
        hint = "Encode other data first, with base64 for example."
        raise InputError(f"the {name} must be text in UTF-8", hint=hint) from None
    return value


def _run(project: Project, ask: Ask, plugin: str, hook: str, arguments: dict[str, Any]) -> Any:
    resolver = Resolver(project, LocalController(project, ask))
    return resolver.run_hook(checked("plugin", plugin, str), hook, arguments)
