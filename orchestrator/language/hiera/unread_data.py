"""Data in an environment that has no hiera.yaml. A server reads it through its global one."""

from collections.abc import Iterator
from pathlib import Path

from orchestrator.errors import Position
from orchestrator.language.diagnostics import Code, Diagnostic

_SUFFIXES = (".yaml", ".eyaml", ".json")


def data_files(environment: Path) -> Iterator[Path]:
    """`hieradata` is where Hiera 3 looks by default. The other names may mean anything."""
    is_control_repository = (environment / "environment.conf").exists()
    for name in ("hieradata", "data", "hiera") if is_control_repository else ("hieradata",):
        yield from sorted(it for it in (environment / name).rglob("*") if it.suffix in _SUFFIXES)


def unread_gap(key: str, position: Position) -> Diagnostic:
    return Diagnostic(
        Code.MISSING_DATA,
        f"'{key}' is set here, but no hiera.yaml leads to this file",
        "Write the server's hierarchy into a hiera.yaml of version 5 in this environment, "
        "or name one with --hiera-config. One with 'hierarchy: []' says that the data is unused.",
        position,
    )
