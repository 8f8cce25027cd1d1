"""Types that refer to resources and classes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from orchestrator.language.types.bounds import bad_parameter
from orchestrator.language.values import PuppetError, Type, flatten
from orchestrator.secrecy import concatenated


@lru_cache(maxsize=4096)
def capitalise(name: str) -> str:
    return "::".join(segment.capitalize() for segment in name.removeprefix("::").split("::"))


class CatalogEntryType(Type):
    name = "CatalogEntry"

    def is_instance(self, value: Any) -> bool:
        # A reference is a type, and so an instance of `Type[Resource]`, not of `Resource`.
        return False

    def covers(self, other: Type) -> bool:
        return isinstance(other, CatalogEntryType)


def _titles(owner: str, arguments: list[Any]) -> list[str]:
    titles = [title for title in flatten(arguments) if title is not None]
    for title in titles:
        if not isinstance(title, str):
            raise bad_parameter(owner, "a String as the title", title)
    return titles


def _one_or_many(references: list[Type], arguments: list[Any]) -> Any:
    single = len(arguments) == 1 and not isinstance(arguments[0], list)
    return next(iter(references), None) if single else references


@dataclass(eq=False, init=False)
class ResourceType(CatalogEntryType):
    type_name: str | None = None
    title: str | None = None

    def __init__(self, type_name: str | None = None, title: str | None = None) -> None:
        self.type_name = type_name and capitalise(type_name)
        self.title = title
        self.name = self.type_name or "Resource"

    @property
    def ref(self) -> str:
        if type(self.title) is str:
            return f"{self.name}[{self.title}]"
        return self.name if self.title is None else concatenated([self.name, "[", self.title, "]"])

    def covers(self, other: Type) -> bool:
        return (
            isinstance(other, ResourceType)
            and self.type_name in (None, other.type_name)
            and self.title in (None, other.title)
        )

    def parameters(self) -> list[Any]:
        return [] if self.title is None else [self.title]

    def references(self, arguments: list[Any]) -> Any:
        if self.title is not None:
            raise PuppetError(f"{self.ref} already has a title")
        if self.type_name is not None:
            if len(arguments) == 1 and isinstance(arguments[0], str):
                return ResourceType(self.name, arguments[0])
            titles = _titles(self.name, arguments)
            return _one_or_many([ResourceType(self.name, each) for each in titles], arguments)
        kind, *rest = arguments
        if isinstance(kind, str):
            kind = ClassType() if kind.lower() == "class" else ResourceType(kind)
        elif not isinstance(kind, ResourceType):
            raise bad_parameter(self.name, "a resource type or its name", kind)
        return kind.references(rest) if rest else kind


@dataclass(eq=False)
class ClassType(CatalogEntryType):
    class_name: str | None = None
    name = "Class"

    def __post_init__(self) -> None:
        if self.class_name is not None:
            self.class_name = self.class_name.lower().removeprefix("::")

    @property
    def ref(self) -> str:
        if self.class_name is None:
            return self.name
        title = "main" if self.class_name in ("", "main") else capitalise(self.class_name)
        return f"Class[{title}]"

    def covers(self, other: Type) -> bool:
        return isinstance(other, ClassType) and self.class_name in (None, other.class_name)

    def parameters(self) -> list[Any]:
        return [] if self.class_name is None else [self.class_name]

    def references(self, arguments: list[Any]) -> Any:
        if self.class_name is not None:
            raise PuppetError(f"{self.ref} already has a name")
        names = [
            each.name if isinstance(each, ResourceType) and each.title is None else each
            for each in flatten(arguments)
        ]
        return _one_or_many([ClassType(each) for each in _titles(self.name, names)], arguments)
