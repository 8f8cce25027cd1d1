import pytest

from orchestrator.language.values import PuppetError, Regexp, regexp


@pytest.mark.parametrize(
    ("source", "text", "captures"),
    [
        (r"^b$", "a\nb", ["b"]),
        (r"a\z", "a\n", None),
        (r"(?m)a.", "a\n", ["a\n"]),
        (r"\h+", "xf0g", ["f0"]),
        (r"\d", "٣", None),
        (r"[a-z&&[^ab]]", "abc", ["c"]),
        (r"(?<n>a)(b)", "ab", ["ab", "a"]),
        (r"a{e}", "b", None),
    ],
)
def test_follows_ruby(source, text, captures):
    assert Regexp(source).captures(text) == captures


@pytest.mark.parametrize("source", ["(", ")", "[a", "*", "\\", r"\p{Nope}"])
def test_a_malformed_expression_is_refused(source):
    with pytest.raises(PuppetError, match="Invalid regular expression"):
        regexp.compile_pattern(source)
