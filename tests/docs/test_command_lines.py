"""Every `orch` line in the docs is one that the real command line takes."""

import re
from dataclasses import replace

import pytest
import typer

from orchestrator.cli.main import build_app
from tests.docs.pages import PAGES, commands, inline

PROGRAM = typer.main.get_command(build_app())


def find_command(words):
    command = PROGRAM
    while words and hasattr(command, "commands") and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        name, *words = words
        assert name in command.commands, f"there is no command {name}"
        command = command.commands[name]
    return command, words


@pytest.mark.parametrize("example", commands(), ids=str)
def test_a_line_in_a_block_parses(example):
    # A synopsis puts what is optional in brackets.
    text = re.sub(r"(?<= )\[(.*?)\]", r"\1", example.text)
    command, rest = find_command(replace(example, text=text).arguments)
    command.make_context("orch", rest)


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_flags_in_the_text_exist(page):
    for span in (code.content for code in inline(page, "code_inline")):
        words = span.split()
        if words[:1] != ["orch"] or words[1:2] in (["help"], ["COMMAND"]):
            continue
        command, rest = find_command(words[1:])
        known = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
        used = re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", re.sub(r"'.*?'", "", " ".join(rest)))
        assert set(used) - known - {"--help"} == set(), span
