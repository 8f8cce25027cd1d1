import pytest

from orchestrator.errors import InputError
from orchestrator.language import types
from orchestrator.language.values import PuppetError
from tests.language.values.expressions import evaluate

TREES = """
type Tree = Array[Variant[Integer, Tree]]
type Wider = Array[Variant[Numeric, Wider]]
type Loop = Variant[Integer, Loop]
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[1, [2, []]] =~ Tree", True),
        ("[1, ['a']] =~ Tree", False),
        ("Tree < Wider", True),
        ("Wider < Tree", False),
        ("1 =~ Loop", True),
        ("'a' =~ Loop", False),
    ],
)
def test_recursive_aliases(expression, expected):
    assert evaluate(expression, TREES) is expected


def test_an_alias_of_nothing_but_itself_is_refused():
    with pytest.raises(InputError, match="cannot be resolved to a real type"):
        evaluate("1 =~ A", "type A = B type B = A")


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        ("String", 1, "expects a String value, got Integer"),
        ("Integer[1, 5]", 7, "expects an Integer[1, 5] value, got Integer[7, 7]"),
        ("Optional[String]", 1, "expects a value of type Undef or String, got Integer"),
        ("Enum[a, b]", "c", "expects a match for Enum['a', 'b'], got 'c'"),
        ("Array[String, 1]", [], "expects size to be at least 1, got 0"),
        (
            "Hash[String, Array[Float]]",
            {"a": [1]},
            "entry 'a' index 0 expects a Float value, got Integer",
        ),
        ("Struct[{a => String}]", {}, "expects a value for key 'a'"),
        ("Struct[{Optional[a] => String}]", {"b": 1}, "unrecognized key 'b'"),
    ],
)
def test_a_mismatch_names_the_part_at_fault(kind, value, message):
    assert types.mismatch(types.parse(kind), value) == message


@pytest.mark.parametrize(
    "text",
    ["", "Array[", "Array[]", "Array[1]", "Integer[2, 1]", "Enum[1]", "Nope", "1", "Any Any"],
)
def test_a_malformed_type_is_refused(text):
    with pytest.raises(PuppetError):
        types.parse(text)
