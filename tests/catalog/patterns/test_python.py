import re

import pytest

from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.patterns.python import for_target
from orchestrator.language.values.regexp import compile_pattern

LINES = ["Port 22\n", "port\t22", "é=1\n", "ff ff\n", "\n", "[a]\n", "٣\n", "a+\n", "b\n"]


@pytest.mark.parametrize(
    "source",
    [
        r"^[[:alpha:]]+[[:space:]]\d+$",
        r"(?i)^PORT",
        r"\A(?<word>\h+) \k<word>\Z",
        r"^[^\s\d]+=",
        r"^[a-z&&[^a]]$",
        r"^\p{Lower}=",
        r"^\[a\]",
        r"^\s*$",
        r"22\z",
        r"a\++",
    ],
)
def test_an_expression_keeps_its_meaning(source):
    expected = [line for line in LINES if compile_pattern(source).search(line)]
    assert expected
    assert [line for line in LINES if re.search(for_target(source), line, re.M)] == expected


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("(?>a)", "atomic"),
        ("a++", "possessive"),
        (r"a\Kb", r"\\K"),
        (r"(a)\g<1>", "call"),
        ("(?<=a|bc)d", "look-behind"),
        ("(", "parenthesis"),
    ],
)
def test_what_a_target_cannot_run_is_named(source, named):
    with pytest.raises(BadValueError, match=named):
        for_target(source)
