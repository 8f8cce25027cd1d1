"""`orch query`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from orchestrator.cli.arguments.options import InventoryOptions, with_options
from orchestrator.cli.output.screen import Line

_WIDEST_COLUMN = 60


@with_options
def query(
    options: InventoryOptions,
    pql: Annotated[str, typer.Argument(metavar="PQL", help="The query.", show_default=False)],
) -> int:
    """Ask about hosts' facts and resources, in PuppetDB's query language.

    For example: orch query 'inventory[certname] { facts.os.family = "Debian" }'
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    rows = console.session.query(pql)
    if console.json:
        console.screen.print_json(rows)
    elif rows:
        console.screen.out.print(*_table(rows))
    else:
        console.screen.err.print(Line("Nothing matches."))
    return 0


def _table(rows: list[dict[str, Any]]) -> Iterator[Line]:
    """A single column has no heading, so that names can be piped into `--targets -`."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[_cell(row.get(name)) for name in names] for row in rows]
    widths = [
        min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(names, *cells, strict=True)
    ]

    def line(texts: list[str]) -> str:
        return "  ".join(map(str.ljust, texts, widths)).rstrip()

    if len(names) > 1:
        yield Line(line(names), "bold")
    yield Line("\n".join(map(line, cells)))


def _cell(value: Any) -> str:
    is_plain = isinstance(value, str) and value.isprintable()
    return value if is_plain else json.dumps(value, ensure_ascii=False)
