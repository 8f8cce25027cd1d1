"""What a named parameter takes, which is a little more than the instances of its type."""

from typing import Any

from orchestrator.language.types.containers import HashType, SequenceType, StructType
from orchestrator.language.types.unions import Alias, OptionalType, VariantType
from orchestrator.language.values import Type


def fits_parameter(expected: Type, value: Any, within: tuple[str, ...] = ()) -> bool:
    """A bare `Optional` matches only undef, but there Puppet lets it take anything."""
    if expected.is_instance(value):
        return True
    match expected, value:
        case Alias() as alias, _ if alias.name not in within:  # It may refer to itself.
            return fits_parameter(alias.definition, value, (*within, alias.name))
        case OptionalType(inner=inner), _:
            return inner is None or fits_parameter(inner, value, within)
        case VariantType(members=members), _:
            return any(fits_parameter(each, value, within) for each in members)
        case SequenceType() as sequence, list() if sequence.sizes.holds(len(value)):
            return all(fits_parameter(sequence.at(at), item) for at, item in enumerate(value))
        case HashType() as hashed, dict() if hashed.sizes.holds(len(value)):
            return all(
                fits_parameter(hashed.key, key) and fits_parameter(hashed.value, item)
                for key, item in value.items()
            )
        case StructType(members=entries), dict() if value.keys() <= entries.keys():
            return all(
                fits_parameter(entry.type, value[key]) if key in value else entry.optional
                for key, entry in entries.items()
            )
    return False
