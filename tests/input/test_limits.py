"""Past each limit of docs/limits.md comes a refusal that names the place."""

from pathlib import Path

import pytest

from orchestrator import textfiles
from orchestrator.errors import InputError
from orchestrator.language import limits
from orchestrator.language.evaluation.interfaces import Dialect
from orchestrator.language.ruby_bridge import process
from orchestrator.language.values import regexp
from tests.compiling import Code
from tests.lab import require

DOUBLED = "60.reduce([1]) |$m, $_| { [$m, $m] }"
RECURSED = "function f($v, $n) { if $n == 0 { $v } else { f([$v, $v], $n - 1) } } $v = f(1, 60)"
ASSIGNED = "$v0 = 1 " + "".join(f"$v{n + 1} = {{a => $v{n}, b => $v{n}}} " for n in range(60))
# A String of 2 MiB, and 500,000 references to it: too much to build and measure afterwards.
MANY = '$s = 21.reduce(a) |$m, $_| { "$m$m" } $v = 19.reduce([$s]) |$m, $_| { [$m, $m] }'
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
RUNAWAYS = {
    "function f() { f() } f()": "nested too deeply",
    "function f($n) { if $n > 0 { f($n - 1) f($n - 1) } } f(60)": "called more than",
    "9999.each |$a| { 9999.each |$b| { } }": "called more than",
    'define d { d { "${title}x": } } d { a: }': "nested more than 1000",
    'define d { d { "$title$title": } } d { a: }': "title is longer",
    "$a = Array(9999999999)": "1,000,000 items",
    "$a = range(1, 1000001)": "1,000,000 items",
    "$a = 60.reduce([1]) |$m, $_| { $m + $m }": "1,000,000 items",
    "$a = 60.reduce([1]) |$m, $_| { [*$m, *$m] }": "1,000,000 items",
    '$a = 60.reduce(a) |$m, $_| { "$m$m" }': "String of more than",
    "$a = 60.reduce(a) |$m, $_| { [$m, $m].join }": "String of more than",
    f"$a = {DOUBLED}": "holds more than",
    f'{ASSIGNED} $a = "$v60"': "holds more than",
    **{
        f"{setup} $a = {use}": message
        for setup, message in [(RECURSED, "holds more than"), (MANY, "String of more than")]
        for use in ('"$v"', "$v.join", "String($v)", "sprintf('%p', $v)", "to_json($v)")
    },
    f"{RECURSED} $a = $v.flatten": "holds more than",
    f"{RECURSED} $a = inline_epp('<%= $v %>')": "holds more than",
    f"{MANY} $a = range(1, 99999).join($s)": "String of more than",
    f"{MANY} $a = inline_epp('<% 9.each |$_| {{ %><%= $s %><% }} %>').length": "String of more",
    "$a = 500.reduce(1) |$m, $_| { Sensitive([$m]) }": "100 levels",
    "$a = sprintf('%9999999999d', 1)": "at most 100,000",
    "$a = Timestamp(0).strftime('%9999999999N')": "at most 100,000",
    "$a = seeded_rand_string(9999999999, 'a')": "at most 100,000",
    "$a = Timespan(1e308)": "too large",
    f"$a = '{'a' * 60}!' =~ /^(a|aa)+$/": "no answer within",
    "$a = /((a{9999}){9999}){9999}/": "repeats come to",
    f"$a = /{'(' * 3000}{')' * 3000}/": "nested too deeply",
    f"$a = parseyaml('{ALIASES}')": "too many values",
    f"$a = parseyaml('{'- ' * 200}a')": "100 levels",
    "notify { a: message => parseyaml('.inf') }": "Infinity",
    f"$a = parseyaml('0x{'f' * 4000}')": "too large",
    "$a = lookup('wide49')": "more than 500 lookups",
    "$a = lookup('deep199')": "more than 100 deep",
}


@pytest.fixture(scope="module")
def hiera(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hiera")
    (folder / "data").mkdir()
    lines = [f'wide{n + 1}: "' + f"%{{lookup('wide{n}')}}" * 2 + '"' for n in range(49)]
    lines += [f"deep{n + 1}: \"%{{alias('deep{n}')}}\"" for n in range(199)]
    (folder / "data/common.yaml").write_text("\n".join(lines))
    (folder / "hiera.yaml").write_text("version: 5\nhierarchy: [{name: c, path: common.yaml}]")
    return folder / "hiera.yaml"


def compile_code(code, hiera=None):
    return Code(code=code, hiera_config=hiera).compile("a", {})


@pytest.mark.parametrize("code", RUNAWAYS, ids=lambda code: ascii(code[:40]))
def test_a_runaway_is_refused(code, hiera, monkeypatch):
    # The limits that take seconds to reach are lowered.
    monkeypatch.setattr(Dialect, "most_calls", 5000)
    monkeypatch.setattr(limits, "MOST_INTERPOLATED_LOOKUPS", 500)
    monkeypatch.setattr(limits, "LONGEST_STRING", 4 << 20)
    monkeypatch.setattr(regexp, "_SECONDS_TO_MATCH", 0.05)
    with pytest.raises(InputError, match=RUNAWAYS[code]) as caught:
        compile_code(code, hiera)
    assert caught.value.position.line


def test_what_is_large_but_within_the_limits_compiles():
    code = """
        function depth($n) { if $n == 0 { 0 } else { 1 + depth($n - 1) } }
        notify { a: message => [range(1, 1000000).length, depth(200), 9999999999 =~ Iterable] }
    """
    assert compile_code(code).resources[-1].parameters["message"] == [1_000_000, 200, True]


def test_ruby_that_never_answers_is_ended(monkeypatch):
    require("ruby")
    assert compile_code("notice(inline_template('<%= 1 %>'))").messages[0].text == "1"
    with monkeypatch.context() as patch:
        patch.setattr(process, "_SECONDS_TO_ANSWER", 0.2)
        with pytest.raises(InputError, match="did not finish within"):
            compile_code("notice(inline_template('<% loop { } %>'))")
    assert compile_code("notice(inline_template('<%= 2 %>'))").messages[0].text == "2"


def test_a_file_without_end_is_refused():
    with pytest.raises(InputError, match="/dev/zero: this is larger than 128 MiB"):
        textfiles.read_text(Path("/dev/zero"))
