import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.language import types, values
from orchestrator.language.formats.text import to_string

SCALARS = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.0, 1.0, "", "a", "A"])
DATA = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner)
)


@given(DATA, DATA)
def test_a_key_finds_only_an_identical_value(stored, sought):
    found = values.hash_key(sought) in {values.hash_key(stored): None}
    assert found == values.identical(stored, sought)


def test_keys_that_python_confuses_stay_apart_and_print_as_ever():
    keys = [1, True, 1.0, 0, False, [1], [True], {"a": 1}]
    entries = dict.fromkeys(map(values.hash_key, keys))
    assert to_string(list(entries)) == "[1, true, 1.0, 0, false, [1], [true], {a => 1}]"


@given(DATA)
def test_a_value_is_an_instance_of_its_type(value):
    assert types.infer(value).is_instance(value)
    assert types.is_assignable(types.parse("Data"), types.infer(value))


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [("a", "A", True), ("é", "É", False), (1, 1.0, True), (1, True, False), ("", None, False)],
)
def test_equality(left, right, equal):
    assert values.equals(left, right) is equal
    assert values.equals([right], [left]) is equal


def test_a_secret_does_not_print():
    secret = values.Sensitive("hunter2")
    assert "hunter2" not in f"{secret} {secret!r} {to_string([secret])} {types.infer(secret)}"
