"""Plain help, in sections. Typer's rich help is slow to load and cuts long flags short."""

import re
from collections import defaultdict
from typing import Any

import typer
from typer.core import TyperCommand


class _SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if not (record := parameter.get_help_record(ctx)):
                continue
            usage, meaning = record
            title = getattr(parameter, "rich_help_panel", None) or (
                "Arguments" if parameter.param_type_name == "argument" else "Options"
            )
            sections[title].append((re.sub(r" <(bool|str|path|list\[str\])>$", "", usage), meaning))
        for title in sorted(sections, key=lambda title: title not in ("Arguments", "Options")):
            with formatter.section(title):
                formatter.write_dl(sections[title])


def use_sections(app: typer.Typer) -> None:
    """Give sectioned help to every command under `app`."""
    for command in app.registered_commands:
        command.cls = _SectionedCommand
    for group in app.registered_groups:
        if group.typer_instance:
            use_sections(group.typer_instance)
