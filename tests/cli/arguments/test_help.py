import pytest
import typer

from orchestrator.cli.main import build_app


def commands(command, path):
    if not hasattr(command, "commands"):
        yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def test_every_command_has_an_example_of_itself():
    program = typer.main.get_command(build_app())
    helps = {path: each.help for path, each in commands(program, "orch")}
    assert "orch file upload" in helps
    assert [
        path for path, text in helps.items() if path not in text.partition("For example")[2]
    ] == []


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("module add x", "orch module install"),
        ("task run facts --log-level=debug", "-v or --log-file"),
    ],
)
def test_what_only_bolt_has_is_refused_with_advice(orch, line, advice):
    assert advice in orch(*line.split(), code=2).stderr


def test_help_is_a_command_too(orch):
    assert "For example: orch file upload" in orch("help", "file", "upload", code=0).stdout
