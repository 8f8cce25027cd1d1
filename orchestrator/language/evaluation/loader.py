"""Finds classes, defined types, functions and type aliases, loading module files on demand.

Each compilation has its own loader, so what one host loaded cannot change what another sees.
"""

from pathlib import Path

import msgspec

from orchestrator.errors import suggest
from orchestrator.language.compiled import FindType, TypeSignature
from orchestrator.language.evaluation.dispatch import CompileError, error_at
from orchestrator.language.modules import Modules
from orchestrator.language.resource_types import CORE_TYPES
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import Token
from orchestrator.language.types.names import built_in_names
from orchestrator.language.types.references import capitalise


class Origin(msgspec.Struct, eq=False):
    """A class, defined type or node, as the author of the attributes that it sets."""

    name: str
    module: str | None = None
    definition: nodes.Definition | None = None
    base: "Origin | None" = None
    # Once a collector of this origin has overridden something, all of its code may do so.
    may_override: bool = False
    parameter_names: frozenset[str] = frozenset()

    def outranks(self, other: "Origin") -> bool:
        base = self.base
        return self.may_override or (base is not None and (base is other or base.outranks(other)))


class Loader:
    def __init__(
        self, programs: list[nodes.Program], modules: Modules, find_type: FindType
    ) -> None:
        self.programs = programs
        self.modules = modules
        self.node_definitions: list[nodes.NodeDefinition] = []
        self._find_type = find_type
        self._origins: dict[str, Origin] = {}
        self._functions: dict[str, nodes.Definition] = {}
        self._aliases: dict[str, nodes.TypeAlias] = {}
        self._defined_at: dict[tuple[str, str], Token] = {}
        self._tried: set[tuple[str, str]] = set()
        for program in programs:
            self._register(program, "")

    def puppet_class(self, name: str) -> Origin | None:
        return self._origin(name, "class")

    def resource_type(self, name: str) -> TypeSignature | Origin | None:
        built_in = None if "::" in name else self._find_type(name)
        return built_in or self._origin(name, "define")

    def function(self, name: str) -> nodes.Definition | None:
        if name not in self._functions and (path := self.modules.environment_functions.get(name)):
            # A project that is a module keeps that module's functions in the same folder.
            program = self.modules.program(path)
            if program and any(getattr(each, "name", None) == name for each in program.definitions):
                _check_module_file(program, name, path)
                self._register(program, "")
        if name not in self._functions and "::" in name:
            self._load("functions", name)
        return self._functions.get(name)

    def alias(self, name: str) -> nodes.TypeAlias | None:
        if name not in self._aliases and "::" in name:
            self._load("types", name)
        return self._aliases.get(name)

    def not_found(self, what: str, name: str, token: Token | None) -> CompileError:
        lower = name.lower()
        module = lower.partition("::")[0]
        known = [*self._origins, *self._aliases, *(() if what == "class" else CORE_TYPES)]
        known += self.names_in(module, "types" if what == "type" else "manifests")
        known = [each for each in known if each != lower]
        if advice := self.modules.advice_on(what, name):
            hint = advice
        elif what == "type" and (
            close := suggest(name, [*built_in_names(), *map(capitalise, known)])
        ):
            hint = close
        elif lower in self._origins:
            hint = f"'{name}' is a {'defined type' if what == 'class' else 'class'}."
        elif what != "type" and (path := self.modules.code_path("manifests", lower)):
            hint = suggest(lower, known) or f"It should be defined in {path}."
        elif module in self.modules.paths:
            hint = (
                suggest(lower, known)
                or f"The module in {self.modules.paths[module]} does not define it."
            )
        elif cloned := [
            path
            for folder in self.modules.modulepath
            for path in folder.glob("*-*")
            if path.name.endswith(f"-{module}")
        ]:
            hint = f"A module's folder must have its name: rename {cloned[0]} to '{module}'."
        else:
            folders = ", ".join(map(str, self.modules.modulepath)) or "empty"
            hint = suggest(lower, [*known, *self.modules.paths]) or (
                f"No module on the module path ({folders}) provides it."
            )
        return error_at(token, f"Could not find {what} '{name}'", hint)

    def names_in(self, module: str, folder: str) -> list[str]:
        """What the files in a module's folder should define, for suggestions."""
        if module not in self.modules.paths:
            return []
        root = self.modules.paths[module] / folder
        files = (path.relative_to(root).with_suffix("") for path in root.rglob("*.pp"))
        return ["::".join([module, *file.parts]).removesuffix("::init") for file in files]

    def function_names(self, module: str) -> list[str]:
        return [*self._functions, *self.names_in(module, "functions")]

    def _origin(self, name: str, keyword: str) -> Origin | None:
        # `a::b::c` may be in the file of `a::b`, or of `a`.
        candidate = name
        while candidate and name not in self._origins:
            self._load("manifests", candidate)
            candidate = candidate.rpartition("::")[0]
        found = self._origins.get(name)
        return found if found and found.definition and found.definition.keyword == keyword else None

    def _load(self, folder: str, name: str) -> None:
        if (folder, name) in self._tried:
            return
        self._tried.add((folder, name))
        path = self.modules.code_path(folder, name)
        if path and (program := self.modules.program(path)):
            module = name.partition("::")[0]
            if name != f"{module}::init":
                _check_module_file(program, name, path)
                self._register(program, module)

    def _register(self, program: nodes.Program, module: str) -> None:
        for each in program.definitions:
            if isinstance(each, nodes.NodeDefinition):
                for name in [*each.names, *(f"/{regex.source}/" for regex in each.patterns)]:
                    self._claim("node", name, each.token)
                self.node_definitions.append(each)
            elif isinstance(each, nodes.TypeAlias):
                self._claim("type", each.name.lower(), each.token)
                self._aliases[each.name.lower()] = each
            elif each.keyword == "function":
                self._claim("function", each.name, each.token)
                self._functions[each.name] = each
            elif each.keyword == "plan":
                raise error_at(each.token, "A plan cannot be part of a manifest")
            else:
                self._claim("class or defined type", each.name, each.token)
                names = frozenset(parameter.name for parameter in each.parameters)
                self._origins[each.name] = Origin(each.name, module, each, parameter_names=names)

    def _claim(self, kind: str, name: str, token: Token) -> None:
        first = self._defined_at.setdefault((kind, name), token)
        if first is not token:
            raise error_at(token, f"The {kind} '{name}' is already defined at {first.position}")


def _check_module_file(program: nodes.Program, name: str, path: Path) -> None:
    for statement in program.body.statements:
        if not isinstance(statement, nodes.Definition | nodes.TypeAlias):
            raise error_at(
                statement.token,
                "A module's file may hold only definitions",
                "Move this code into a class.",
            )
        if not f"{statement.name.lower()}::".startswith(f"{name}::"):
            raise error_at(
                statement.token,
                f"'{statement.name}' does not belong in {path.name}",
                f"This file may define only '{name}' and names below it.",
            )
