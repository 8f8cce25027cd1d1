"""What `orch runtime` does on the controller, and the documents that it prints."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from orchestrator.errors import InputError
from orchestrator.runtime.pins import PLATFORMS
from orchestrator.runtime.store import Runtime, Store
from orchestrator.session.events import BuildProgress
from orchestrator.session.flags import PathLike, absolute_path, checked


def build(
    source: PathLike | Sequence[PathLike],
    platform: str | Sequence[str],
    on_event: Callable[[BuildProgress], object],
) -> dict[str, Any]:
    from orchestrator.runtime.building import Builder

    sources = [source] if isinstance(source, str | os.PathLike) else source
    platforms = checked(
        "platform", [platform] if isinstance(platform, str) else platform, list[str]
    )
    for name in platforms:
        if name not in PLATFORMS.values():
            hint = f"There are {', '.join(PLATFORMS.values())}."
            raise InputError(f"there is no portable runtime for '{name}'", hint=hint)
    store = Store()
    builder = Builder(store, lambda *said: on_event(BuildProgress(*said)))
    return _document(store, builder.build([absolute_path(each) for each in sources], platforms))


def show() -> dict[str, Any]:
    store = Store()
    return _document(store, store.all())


def clean() -> dict[str, Any]:
    store = Store()
    return {"folder": str(store.folder), "removed_bytes": store.clean()}


def _document(store: Store, runtimes: list[Runtime]) -> dict[str, Any]:
    described = [
        {
            "platform": each.record.contents.platform,
            "ruby": each.record.contents.ruby,
            "libraries": each.record.contents.libraries,
            "modules": each.record.contents.modules,
            "source": each.record.source,
            "file": str(each.path),
            "size": each.record.size,
            "sha256": each.record.sha256,
        }
        for each in sorted(runtimes, key=lambda each: each.path)
    ]
    return {"folder": str(store.folder), "runtimes": described}
