import contextlib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.errors import InputError
from orchestrator.yamlfiles import expect_text, misread_numbers, parse_yaml, plain, read_yaml


def test_keeps_lines_and_styles():
    data = parse_yaml("a: x\nb: 'x'\nc: \"x\"\nd: |\n  x\ne: >\n  x\nf:\n- 1\n- 2\n", "f.yaml")
    assert [data.sources[key].style for key in "abcde"] == ["", "'", '"', "|", ">"]
    assert str(data.key_sources["e"].position) == "f.yaml:6:1"
    assert data["f"].sources[1].position.line == 10


def test_scalars_follow_yaml_1_1_and_dates_stay_text():
    data = parse_yaml("[yes, Off, ~, 010, 0x1f, 1.5, 2024-01-02, '1', !!str 2, =, n]", "f")
    assert data == [True, False, None, 8, 31, 1.5, "2024-01-02", "1", "2", "=", "n"]


def test_own_keys_beat_merged_ones_and_earlier_maps_beat_later():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 0\n  <<: [*a, *b]\n"
    merged = parse_yaml(text, "f")["c"]
    assert merged == {"x": 0, "y": 1, "z": 2}
    assert merged.sources["z"].position.line == 2


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n...\n"])
def test_an_empty_file_is_none(text):
    assert parse_yaml(text, "f") is None


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
MISTAKES = {
    "duplicate": ("a: 1\nb: 2\na: 3\n", r"f:3:1: the key 'a' is already on line 1"),
    "tab": ("a:\n\tb: 1\n", r"(?s)f:2:1.*indented with a tab"),
    "no-break space": ("a:\xa01\nb: 2\n", "no-break space"),
    "documents": ("a: 1\n---\nb: 2\n", r"f:3:1: a second YAML document"),
    "cycle": ("a: &a [*a]\n", r"f:1:8: .*no anchor"),
    "merge": ("<<: 3\n", "merges maps"),
    "control": ("a: 1\nb: \x00\n", r"f:2: .*character"),
    "backslash": ('user: "CORP\\deploy"\n', "single quotes"),
    "ipv6": ("- [::1]:22\n", "quotes"),
    "template": ("a: {{ b }}\n", "quotes"),
    "python": ("!!python/object/apply:os.getcwd []", "tag"),
    "digits": ("a: " + "9" * 5000, "not a valid YAML int"),
    "deep": ("[" * 200 + "]" * 200, "nested more than"),
    "deep by aliases": (TOWER, "nested more than"),
    "bomb": (BOMB, "too many values"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistakes_are_explained(name):
    text, expected = MISTAKES[name]
    with pytest.raises(InputError, match=expected):
        parse_yaml(text, "f")


@pytest.mark.parametrize("start", "!*&@%`\"'[{")
def test_errors_do_not_show_an_unquoted_password(start):
    with pytest.raises(InputError) as caught:
        parse_yaml(f"password: {start}hunter2\n", "f")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(("text", "reading"), [("no", "false"), ("8.10", "the number 8.1")])
def test_explains_a_scalar_that_is_not_text(text, reading):
    data = parse_yaml(f"- {text}", "f")
    with pytest.raises(InputError, match=f"reads {text} as {reading}\nPut it in quotes: '{text}'"):
        expect_text(data[0], data.sources[0], "a name")


def test_finds_numbers_that_differ_from_their_looks():
    data = parse_yaml("- 8.10\n- {mode: 0644}\n- 12:30\n- [8.0, 0, 100, 0.5, '8.10', no]\n", "f")
    assert [warning.split(":")[1] for warning in misread_numbers(data)] == ["1", "2", "3"]


def test_reads_a_file_saved_on_windows(tmp_path):
    (tmp_path / "f").write_bytes("a: |\r\n  é\r\n".encode("utf-16"))
    assert read_yaml(tmp_path / "f") == {"a": "é\n"}


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_reads_what_pyyaml_writes(value):
    assert plain(parse_yaml(yaml.safe_dump(value), "f")) == value


@given(st.text("ab01 \n\t:-[]{},&*!<'\"|>#?%._x", max_size=30))
def test_any_text_is_read_or_refused_cleanly(text):
    with contextlib.suppress(InputError):
        assert isinstance(parse_yaml(text, "f"), dict | list | str | int | float | None)
