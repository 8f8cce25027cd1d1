"""Parsing a module's file only if no earlier run has parsed the same text."""

import io
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from orchestrator.language.disk_cache import Entry, code_version
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import SourceText, Token

_Tree = TypeVar("_Tree", bound=nodes.Node)
_CLASSES = {
    (each.__module__, each.__name__): each
    for each in (Token, SourceText, *nodes.Node.__subclasses__())
}


class _Pickler(pickle.Pickler):
    # Without the file's name and text, so that its copy in another environment finds the entry.
    dispatch_table = {  # noqa: RUF012 - pickle's interface
        SourceText: lambda _: (SourceText, ("", "")),
        Token: lambda it: (Token, (it.kind, it.value, it.source, it.offset, it.syntax)),
    }


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _CLASSES:
            raise pickle.UnpicklingError(name)
        return _CLASSES[module, name]


def parsed(parse: Callable[[str, str], _Tree], text: str, name: str) -> _Tree:
    """What `parse` gives for the text of the file `name`."""
    version = code_version("syntax/*.py", "values/regexp.py")
    if version is None:
        return parse(text, name)
    entry = Entry(version, parse.__name__, text)
    if data := entry.read():
        with suppress(pickle.UnpicklingError):
            tree: _Tree = _Unpickler(io.BytesIO(data)).load()
            tree.token.source.name, tree.token.source.text = name, text
            return tree
    tree, packed = parse(text, name), io.BytesIO()
    with suppress(RecursionError):  # A chain of a thousand operators.
        _Pickler(packed, 5).dump(tree)
        entry.write(packed.getvalue())
    return tree
