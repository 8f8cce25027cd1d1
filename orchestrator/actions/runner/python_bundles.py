"""The Python runner's modules, packed for the wire.

Compiling them is half of what a quiet run costs a target. So one whose Python has the controller's
bytecode format gets them compiled, and any other gets their source.
"""

import functools
import json
import marshal
import zlib
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from types import CodeType

from orchestrator.actions.runner.python_sources import first_sources
from orchestrator.shipped import RUNNER


@functools.cache
def first_bundle() -> bytes:
    """What the first stage reads: both forms, since waiting to ask would cost a round trip."""
    sources = first_sources()
    parts = MAGIC_NUMBER, _as_bytecode(sources), _as_source(sources.items())
    return b"".join(b"%08d%b" % (len(part), part) for part in parts)


@functools.cache
def later_bundle(sources: tuple[tuple[str, str], ...], bytecode: bool) -> bytes:
    return _as_bytecode(dict(sources)) if bytecode else _as_source(sources)


def _as_source(sources: Iterable[tuple[str, str]]) -> bytes:
    return zlib.compress(json.dumps(dict(sources)).encode())


def _as_bytecode(sources: dict[str, str]) -> bytes:
    modules = {path: _compiled(path) or source for path, source in sources.items()}
    return zlib.compress(marshal.dumps(modules), 4)


@functools.cache
def _compiled(path: str) -> bytes | None:
    """From the installation's own cache of bytecode. None for a type that a module brings."""
    file = RUNNER / path
    code = SourceFileLoader(path, str(file)).get_code(path) if file.is_file() else None
    return code and marshal.dumps(_renamed(code, path))


def _renamed(code: CodeType, path: str) -> CodeType:
    inner = (
        _renamed(each, path) if isinstance(each, CodeType) else each for each in code.co_consts
    )
    return code.replace(co_filename=path, co_consts=tuple(inner))
