import re
from contextlib import suppress
from itertools import product
from types import SimpleNamespace

import pytest

from orchestrator.errors import InputError
from orchestrator.language.evaluation.function import BreakSignal
from orchestrator.language.functions.registry import find_function, function_names
from orchestrator.language.values import PuppetError
from tests.language.values.expressions import evaluate

SITE = SimpleNamespace(evaluator=SimpleNamespace())
AWKWARD = [None, True, -1, 1.5, "", "%", "é(", [], [None, [1]], {"a": None}]


@pytest.mark.parametrize("name", function_names())
def test_awkward_arguments_never_crash_a_function(name):
    function = find_function(name)
    assert all(overload.shape for overload in function.overloads)
    if not any(overload.context for overload in function.overloads):
        for count in range(4):
            for arguments in product(AWKWARD, repeat=count):
                with suppress(PuppetError, BreakSignal):
                    function(SITE, list(arguments))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("keys()", "'keys' expects 1 argument, got none"),
        ("join([], 1)", "'join' argument 2 expects a String value, got Integer"),
        ("[].map", "'map' expects a block"),
        ("keys({}) |$x| { 1 }", "'keys' does not expect a block"),
        ("[1].each |$a, $b, $c| { 1 }", "a block with 1 or 2 parameter(s), got 3"),
        ("Integer('09')", "The string '09' cannot be converted to Integer"),
        ("Integer[1, 5]('7')", "expects an Integer[1, 5] value"),
        ("sprintf('%s %s', 'a')", "too few arguments"),
        ("sort([1, 'a'])", "Cannot compare"),
        ("dig({'a' => 'x'}, 'a', 'b')", 'does not contain a Collection at ["a"]'),
        ("pick(undef, '')", "at least one non empty value"),
        ("validate_bool('true')", '"true" is not a boolean'),
        ("validate_re('a', '^b', 'my words')", "my words"),
        ("validate_integer(7, 5)", "smaller or equal to 5"),
        ("validate_absolute_path(['/a', 'b'])", '"b" is not an absolute path'),
        ("validate_legacy(Integer, 'validate_integer', 'x')", "expects an Integer value"),
    ],
)
def test_a_bad_call_says_what_is_wrong(expression, message):
    with pytest.raises(InputError, match=re.escape(message)):
        evaluate(expression)
