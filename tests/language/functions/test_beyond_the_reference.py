"""Functions that Debian's Puppet 7 with stdlib 8 cannot be asked about."""

import pytest

from orchestrator.language.values import Sensitive
from tests.language.values.expressions import evaluate


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("scanf('12 ab 1.5', '%d %s %f')", [12, "ab", 1.5]),
        ("scanf('1.2.x', '%d.%d.%d')", [1, 2]),
        ("scanf('abc0x1f', '%[a-z]%i')", ["abc", 31]),
        ("stdlib::merge({'a' => 1}, {'a' => 2})", {"a": 2}),
        ("stdlib::sort_by(['bb', 'c']) |$x| { $x.length }", ["c", "bb"]),
        ("stdlib::sort_by({'a' => 2, 'b' => 1}) |$k, $v| { $v }.keys", ["b", "a"]),
        ("stdlib::nested_values({'a' => {'b' => 1}, 'c' => [2]})", [1, [2]]),
        ("stdlib::crc32('123456789')", "cbf43926"),
        ("stdlib::sha256(Sensitive('a')) == sha256('a')", True),
        ("stdlib::ensure(true)", "present"),
        ("stdlib::to_json({'a' => Sensitive('b')})", Sensitive('{"a":"b"}')),
    ],
)
def test_result(expression, expected):
    assert evaluate(expression) == expected


def test_data_files_are_read_and_a_missing_one_gives_the_default(tmp_path):
    (tmp_path / "a.yaml").write_text("0: [x]\n")
    (tmp_path / "a.json").write_text('{"a": null}')
    assert evaluate(f"loadyaml('{tmp_path}/a.yaml')[0]") == ["x"]
    assert evaluate(f"loadjson('{tmp_path}/a.json')") == {"a": None}
    assert evaluate(f"loadyaml('{tmp_path}/missing.yaml', 'fallback')") == "fallback"
