"""The values of a YAML plan as Puppet expressions. How a scalar is quoted says what it means."""

import re
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax import source as puppet
from orchestrator.language.syntax.parser import parse_manifest
from orchestrator.yamlfiles import YamlList, YamlMap, YamlSource

_ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n", "\r": r"\r"}
_NEEDS_ESCAPE = re.compile(r'["\n\r]|\\(?!\$)')
_CODE_HINTS = {
    "|": "A '|' block is Puppet code. For text, use a '>' block or single quotes.",
    "": "A value that starts with '$' is Puppet code. For text, use single quotes.",
    '"': "In double quotes, '$' starts a Puppet variable. For plain text, use single quotes.",
}


def is_code(value: Any, source: YamlSource) -> bool:
    """Whether the value can turn out to be of any type."""
    return isinstance(value, str) and (
        source.style == "|" or (not source.style and value.startswith("$"))
    )


class Translator:
    def __init__(self, name: str, text: str) -> None:
        self._file = puppet.SourceText(name, text)
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def token(self, position: Position) -> puppet.Token:
        """Makes errors in a node that was never written as Puppet code point into the YAML."""
        line = min(position.line or 1, len(self._line_starts))
        offset = self._line_starts[line - 1] + (position.column or 1) - 1
        return puppet.Token("NAME", "", self._file, offset)

    def at(self, container: YamlMap | YamlList, key: Any) -> nodes.Node:
        """The expression for a member."""
        value, source = container[key], container.sources[key]
        token = self.token(source.position)
        if isinstance(value, YamlMap):
            pairs: list[tuple[nodes.Node, nodes.Node]] = [
                (nodes.Literal(token, name), self.at(value, name)) for name in value
            ]
            return nodes.Hash(token, pairs)
        if isinstance(value, YamlList):
            items = [self.at(value, index) for index in range(len(value))]
            return nodes.Array(token, items)
        if not isinstance(value, str):
            return nodes.Literal(token, value)
        if is_code(value, source):
            return self._local(value, source)
        if source.style == '"' and "$" in value:
            escaped = _NEEDS_ESCAPE.sub(lambda match: _ESCAPES[match[0]], value)
            return self._local(f'"{escaped}"', source)
        return nodes.Literal(token, value)

    def parse(self, code: str, position: Position) -> nodes.Block:
        """Padded, so that the code is on the line where it stands in the file."""
        padding = "\n" * ((position.line or 1) - 1) + " " * ((position.column or 1) - 1)
        program = parse_manifest(padding + code, position.file)
        if program.definitions:
            raise program.definitions[0].token.error("a YAML plan cannot hold definitions")
        return program.body

    def _local(self, code: str, source: YamlSource) -> nodes.Node:
        """In a lambda, which keeps the variables that the code sets to itself."""
        position = source.position
        if source.style == "|":
            position = Position(position.file, (position.line or 1) + 1)
        try:
            body = self.parse(code, position)
        except InputError as error:
            error.hint = "\n".join(filter(None, [error.hint, _CODE_HINTS[source.style]]))
            raise
        token = self.token(source.position)
        return nodes.Call(token, "with", [], nodes.Lambda(token, [], None, body))
