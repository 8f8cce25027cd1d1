import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.language.syntax.parser import parse_manifest, parse_template
from orchestrator.language.syntax.source import ParseError
from tests.lab import require

MANIFESTS = [p.read_text() for p in sorted(Path(__file__).parents[1].glob("catalogs/*.pp"))]


def test_an_error_shows_the_line_and_a_fix():
    with pytest.raises(ParseError) as caught:
        parse_manifest("file { '/a':\n  mode => '0644'\n  owner => 'root',\n}", "site.pp")
    assert str(caught.value) == (
        "site.pp:3:3: expected ',' or '}', found 'owner'\n"
        "      owner => 'root',\n"
        "      ^\n"
        "Is a comma missing after the previous attribute?"
    )


@pytest.mark.parametrize(
    ("code", "place", "words"),
    [
        ("class a {\n  if true {\n}\n", "1:9", "'{' is never closed"),
        ("$a = 'x\n", "1:6", "string is never closed"),
        ('$a = "${b"\n', "1:10", "string is never closed"),
        ("$a = @(END)\ntext\n", "1:6", "heredoc is never closed"),
        ('$a = @("END")\n  one\n  ${1 +}\n  | END\n', "3:8", "expected a value"),
        ("if $a { } else if $b { }", "1:16", "elsif"),
        ("if $a = 1 { }", "1:7", "'=='"),
        ("$a = 09", "1:6", "not a valid number"),
        ("$Big = 1", "1:1", "not a valid variable name"),
        ("$a::b = 1", "1:1", "another scope"),
        ("file { mode => 1 }", "1:1", "no title"),
        ("file { 'a': mode => 1, mode => 2 }", "1:24", "set twice"),
        ("file { 'a': tag +> 1 }", "1:13", "only in an override"),
        ("class my-app { }", "1:7", "not a valid name"),
        ("define d($name) { }", "1:10", "built into every define"),
        ("node a inherits b { }", "1:8", "node inheritance"),
        ("File <| mode > 1 |>", "1:14", "query"),
    ],
)
def test_errors_point_at_their_cause(code, place, words):
    with pytest.raises(ParseError) as caught:
        parse_manifest(code, "a.pp")
    assert str(caught.value.position) == f"a.pp:{place}"
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "opener", ["[", "(", "!", "if true { ", '"${', "$a = ", "f(", "a { 'b': c => ("]
)
def test_nesting_is_bounded(opener):
    with pytest.raises(ParseError, match="nested too deeply"):
        parse_manifest(opener * 5000, "a.pp")


def test_a_plan_parses():
    program = parse_manifest("plan m::p($t) { apply($t) { notify { 'plan': } } }", "p.pp")
    assert [(each.keyword, each.name) for each in program.definitions] == [("plan", "m::p")]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(MANIFESTS), st.integers(0, 400), st.integers(0, 30), st.text(max_size=2))
def test_damaged_code_raises_nothing_but_a_parse_error(text, start, length, insert):
    damaged = text[:start] + insert + text[start + length :]
    with suppress(ParseError):
        assert parse_manifest(damaged, "a.pp").body
    with suppress(ParseError):
        assert parse_template(f"<% {damaged} %>", "a.epp").body


def test_public_modules_parse_wherever_puppet_parses_them(puppet_modules):
    require("root", "puppet", "unshare")
    modules = list(puppet_modules.iterdir())
    for suffix, parse, face in (("pp", parse_manifest, "parser"), ("epp", parse_template, "epp")):
        paths = [path for module in modules for path in module.rglob(f"*.{suffix}")]
        assert len(paths) > 30
        for path in paths:
            try:
                parse(path.read_text(), str(path))
            except ParseError as error:
                command = ["unshare", "-n", "puppet", face, "validate", path]
                assert subprocess.run(command, capture_output=True, check=False).returncode, error
