"""A type and its provider in one Python file.

The controller only parses the file and reads its literal `TYPE`. The code runs on targets alone.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from orchestrator.catalog.checks import BadValueError, Check, flatten
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.validation import METAPARAMETERS
from orchestrator.errors import InputError, Position
from orchestrator.language import types
from orchestrator.language.values import PuppetError
from orchestrator.textfiles import read_text

_GUIDE = "docs/extending.md shows how to write a type."


class _AttributeSpec(msgspec.Struct, forbid_unknown_fields=True):
    type: str = "Data"
    doc: str = ""
    default: Any = None
    required: bool = False
    sensitive: bool = False
    autorequire: str | None = None


class _TypeSpec(msgspec.Struct, forbid_unknown_fields=True):
    attributes: dict[str, _AttributeSpec]
    namevar: str = "name"
    refreshable: bool = False


class SingleFileType(ResourceType):
    def __init__(self, path: Path, source: str, tree: ast.Module, literal: ast.expr) -> None:
        self.name = path.stem
        self.source = source
        self.__doc__ = ast.get_docstring(tree)
        position = Position(str(path), literal.lineno)
        try:
            self._spec = msgspec.convert(ast.literal_eval(literal), _TypeSpec)
        except msgspec.ValidationError as error:
            raise InputError(f"TYPE is wrong: {error}", position, hint=_GUIDE) from None
        except (ValueError, TypeError):
            raise InputError("TYPE must be a plain literal", position, hint=_GUIDE) from None
        self.namevars = (self._spec.namevar,)
        specs = {self._spec.namevar: _AttributeSpec("String", "Its name.")} | self._spec.attributes
        self.attributes = {name: _attribute(name, spec, position) for name, spec in specs.items()}

    @property
    def sensitive_attributes(self) -> tuple[str, ...]:
        return tuple(name for name, spec in self._spec.attributes.items() if spec.sensitive)

    def validate(self, resource: CheckedResource) -> None:
        resource.sensitive.update(resource.params.keys() & self.sensitive_attributes)

    def is_refreshable(self, resource: CheckedResource) -> bool:
        return self._spec.refreshable

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
        for name, spec in self._spec.attributes.items():
            if spec.autorequire:
                for value in flatten(resource.params.get(name)):
                    yield index.find(spec.autorequire, value)


def read_type(path: Path) -> SingleFileType:
    source = read_text(path)
    try:
        tree = ast.parse(source, str(path))
    except SyntaxError as error:
        raise InputError(error.msg, Position(str(path), error.lineno, error.offset)) from None
    defined: dict[str, ast.expr | None] = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                defined[name] = value
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                defined[name] = None
    literal = defined.get("TYPE")
    if literal is None or "provider" not in defined:
        raise InputError("it must set both TYPE and provider", Position(str(path)), hint=_GUIDE)
    return SingleFileType(path, source, tree, literal)


def _attribute(name: str, spec: _AttributeSpec, position: Position) -> Attribute:
    if name in METAPARAMETERS or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"'{name}' cannot be the name of an attribute", position)
    try:
        allowed = types.parse(spec.type, types.by_name)
    except (PuppetError, InputError) as error:
        raise InputError(f"the type of '{name}' is wrong: {error}", position) from None

    def normalise(value: Any) -> Any:
        if isinstance(value, bytes):
            raise BadValueError("cannot be Binary")
        return value if allowed.is_instance(value) else None

    if spec.default is not None and normalise(spec.default) is None:
        raise InputError(f"the default of '{name}' is no {allowed}", position)
    return Attribute(spec.doc, Check(f"`{allowed}`", normalise), spec.default, spec.required)
