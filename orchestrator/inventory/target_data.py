"""A target's vars, facts and features, merged from its entries and its groups."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from orchestrator.errors import InputError, Position
from orchestrator.mappings import deep_merge
from orchestrator.project.references import masked, with_secrets_marked
from orchestrator.project.shapes import map_at, texts_at
from orchestrator.yamlfiles import YamlMap, YamlSource, expect_text, misread_numbers, plain

if TYPE_CHECKING:
    from orchestrator.inventory.plugins.resolver import Resolver


class TargetData(NamedTuple):
    """Targets share these values, so nothing may change them."""

    vars: dict[str, Any]
    facts: dict[str, Any]
    features: tuple[str, ...]
    var_positions: dict[str, Position]


def read_data(
    place: YamlMap, plugins: "Resolver", warnings: list[str], mask: str | None
) -> TargetData:
    """The data that one group or target entry holds; with `mask` for what plugins gave."""
    plugins.settle(place, "vars")
    plugins.settle(place, "facts")
    plugins.splice(place, "features")
    names = map_at(place, "vars").key_sources if "vars" in place else {}
    variables = _read_values(place, "vars", warnings, mask)
    if mask is None:
        _check_identity(variables, names)
    return TargetData(
        variables,
        _read_values(place, "facts", warnings, mask),
        tuple(texts_at(place, "features")),
        {name: source.position for name, source in names.items()},
    )


def _check_identity(variables: dict[str, Any], names: dict[str, YamlSource]) -> None:
    if "node_certname" in variables:
        certname = variables["node_certname"]
        if not isinstance(certname, str) or not re.fullmatch(r"[^\s/]+", certname):
            raise InputError(
                "'node_certname' must be a host's name, such as web1.example.com",
                names["node_certname"].position,
            )
    environment = variables.get("node_environment", "production")
    if not isinstance(environment, str) or not environment.strip():
        raise InputError(
            "'node_environment' must be the name of an environment, such as production",
            names["node_environment"].position,
        )
    pool = variables.get("node_workers", "default")
    if not isinstance(pool, str) or not re.fullmatch(r"[\w.-]+", pool):
        raise InputError(
            "'node_workers' must name one pool of a cluster's workers, such as dmz",
            names["node_workers"].position,
        )
    if not isinstance(variables.get("node_exports", True), bool):
        raise InputError("'node_exports' must be true or false", names["node_exports"].position)
    if not isinstance(variables.get("node_extensions", {}), dict):
        raise InputError(
            "'node_extensions' must be a map, such as {pp_role: web}, or {} for none",
            names["node_extensions"].position,
        )


def merge_data(strongest_first: Iterable[TargetData]) -> TargetData:
    merged = TargetData({}, {}, (), {})
    for data in reversed(list(strongest_first)):
        merged = TargetData(
            _either(merged.vars, data.vars) or merged.vars | data.vars,
            _either(merged.facts, data.facts) or deep_merge(merged.facts, data.facts),
            tuple(dict.fromkeys(merged.features + data.features)),
            _either(merged.var_positions, data.var_positions)
            or merged.var_positions | data.var_positions,
        )
    return merged


def _either(weak: dict[str, Any], strong: dict[str, Any]) -> dict[str, Any] | None:
    """The one that is not empty, which spares each of a group's targets a copy."""
    return None if weak and strong else weak or strong


def _read_values(place: YamlMap, key: str, warnings: list[str], mask: str | None) -> dict[str, Any]:
    if key not in place:
        return {}
    values = map_at(place, key)
    for name, source in values.key_sources.items():
        expect_text(name, source, f"a name in '{key}'")
    warnings += misread_numbers(values)
    if mask is not None:
        return dict(plain(masked(values, place.sources[key], mask)))
    return dict(with_secrets_marked(values, place.sources[key]))
