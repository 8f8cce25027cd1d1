"""The built-in types by name."""

from typing import Any

from orchestrator.language.types import containers, references, rich, scalars, unions, wrappers
from orchestrator.language.values import PuppetError, Type


def _recursive_data(name: str, leaves: list[Type], key: Type) -> Type:
    def resolve() -> Type:
        nested = containers.HashType(key, alias), containers.ArrayType(alias)
        return unions.VariantType((*leaves, *nested))

    alias = unions.Alias(name, resolve, built_in=True)
    return alias


DATA = _recursive_data("Data", [scalars.SCALAR_DATA, scalars.UNDEF], scalars.StringType())
RICH_DATA = _recursive_data(
    "RichData",
    [
        scalars.SCALAR,
        rich.SEMVER_RANGE,
        scalars.BINARY,
        wrappers.SensitiveType(),
        wrappers.TypeType(),
        rich.URIType(),
        rich.OBJECT,
        scalars.UNDEF,
        scalars.DEFAULT_TYPE,
    ],
    unions.VariantType((scalars.StringType(), scalars.NumberType())),
)

_BUILT_IN = {
    kind.name.lower(): kind
    for kind in (
        DATA,
        RICH_DATA,
        scalars.ANY,
        scalars.UNDEF,
        scalars.DEFAULT_TYPE,
        scalars.BINARY,
        scalars.SCALAR,
        scalars.SCALAR_DATA,
        scalars.BooleanType(),
        scalars.NumberType(),
        scalars.IntegerType(),
        scalars.FloatType(),
        scalars.StringType(),
        scalars.EnumType(),
        scalars.PatternType(),
        scalars.RegexpType(),
        containers.CollectionType(),
        containers.ArrayType(),
        containers.TupleType(),
        containers.HashType(),
        containers.StructType({}),
        unions.VariantType(),
        unions.OptionalType(),
        unions.NotUndefType(),
        wrappers.TypeType(),
        wrappers.SensitiveType(),
        wrappers.IterableType(),
        wrappers.IteratorType(),
        wrappers.CallableType(),
        wrappers.InitType(),
        references.CatalogEntryType(),
        references.ResourceType(),
        references.ClassType(),
        rich.DEFERRED,
        rich.ERROR,
        rich.OBJECT,
        rich.LOOKUP_CONTEXT,
        rich.TIMESTAMP,
        rich.TIMESPAN,
        rich.SemVerType(),
        rich.SEMVER_RANGE,
        rich.URIType(),
    )
}


def by_name(name: str) -> Type | None:
    return _BUILT_IN.get(name.lower().removeprefix("::"))


def built_in_names() -> list[str]:
    return [kind.name for kind in _BUILT_IN.values()]


def parameterize(kind: Type, arguments: list[Any]) -> Any:
    if not arguments:
        raise PuppetError(f"{kind.name}[] needs at least one argument")
    if isinstance(kind, (references.ResourceType, references.ClassType)):
        return kind.references(arguments)
    return kind.given(arguments)
