"""Asks Ruby what a module's resource type accepts, and what its titles mean."""

from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.language.compiled import TypeSignature
from orchestrator.language.ruby_bridge.conversation import Conversation, Talk
from orchestrator.language.values import PuppetError


def _no_scope(_question: str, _arguments: list[Any]) -> None:
    """A type is loaded for all hosts, so it has no facts to read and no catalog to log to."""


def loaded_signature(talk: Talk, name: str, path: Path) -> TypeSignature | None:
    """None if there is no Ruby, or the type needs more of Puppet than orch provides."""
    subject = f"The resource type '{name}'"

    def ask(request: str, *arguments: Any) -> Any:
        def work(conversation: Conversation) -> Any:
            message = [request, name, str(path), *arguments]
            return conversation.wire.decode(conversation.request(subject, message, _no_scope))

        return talk(subject, None, work)

    try:
        attributes, namevars, unique, has_patterns = ask("describe_type")
    except PuppetError:
        return None
    # No attributes are listed, and so none are checked, if the list may be incomplete.
    parse_title = cache(lambda title: ask("parse_title", title)) if has_patterns else None
    return TypeSignature(name, frozenset(attributes), tuple(namevars), unique, parse_title)
