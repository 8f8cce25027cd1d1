"""Whatever is computed from a secret is hidden, however short, and the result stays the same."""

import json

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from orchestrator.secrecy import Secrets
from tests.compiling import Code

DERIVATIONS = [
    *("$s", '"<${s}>"', '"${[$s]}"', "$s[1, 2]", "$s.upcase", "$s.split('').join('-')"),
    *("shell_escape($s)", "to_json({a => $s})", "base64('encode', $s)", "md5($s)"),
    *("sprintf('%s!', $s)", "regsubst($s, '7', '8')", "$s.map |$c| { $c }[0]", "$s.length"),
    *("if $s =~ /(.7)/ { $1 }", "$s ? { /7(.)/ => $1 }", "Integer($s[1]) + 1000"),
    *('"${Binary($s, "%s")}"', "{$s => 1}.keys[0]", "parsejson(to_json([$s]))[0].reverse"),
    *("inline_epp('a<%= $s.upcase %>')", 'inline_epp("<%= 1 %>${s}")'),
    *(
        "inline_template('<%= @s.reverse %>')",
        'inline_template(\'<%= [scope["s"]].pack("m0") %>\')',
    ),
    "inline_template('<%= scope.call_function(\"upcase\", @s.reverse) %>')",
]


def compiled(code):
    code = f"define holder($value = undef) {{}} {code}"
    return Code(code=code).compile("a", {})


def holders(catalog, **options):
    resources = catalog_to_data(catalog, **options)["resources"]
    return [each for each in resources if each["type"] == "Holder"]


@pytest.mark.parametrize("derivation", DERIVATIONS)
def test_what_is_computed_from_a_secret_is_hidden(derivation):
    rest = f'$d = {derivation} holder {{ "t${{d}}": value => $d }} notice("is ${{d}}")'
    plain = compiled(f"$s = 'q7z' {rest}")
    secret = compiled(f"$s = Sensitive('q7z').unwrap {rest}")
    assert holders(secret, reveal_sensitive=True)[0] == holders(plain)[0]
    derived = str(holders(plain)[0]["parameters"]["value"])
    (shown,) = holders(secret)
    assert "[redacted]" in shown["title"]
    assert derived not in json.dumps([shown["title"], shown["tags"], shown["parameters"]])
    assert derived not in secret.messages[-1].text


@pytest.mark.parametrize(
    "failure",
    [
        "fail(\"no: ${base64('encode', $s, 'strict')}\")",
        "assert_type(Enum[a], base64('encode', $s, 'strict'))",
        'inline_template(\'<% raise "no: " + [@s].pack("m0") %>\')',
        "inline_template('<% Integer([@s].pack(\"m0\")) %>')",
    ],
)
def test_an_error_does_not_quote_a_derived_secret(failure):
    with pytest.raises(InputError) as raised:
        compiled(f"$s = Sensitive('q7z').unwrap\n{failure}")
    assert "[redacted]" in raised.value.message
    assert "cTd6" not in str(raised.value)


def test_what_only_stands_beside_a_secret_is_shown():
    catalog = compiled("""
        $db = { user => 'postgres', password => Sensitive('postgres').unwrap }
        $db.merge({ port => 5432 }).each |$key, $value| { holder { $key: value => $value } }
        holder { "${db['user']}:${db['password']}": value => $db.length }
    """)
    assert [(each["title"], each["parameters"]["value"]) for each in holders(catalog)] == [
        ("user", "postgres"),
        ("password", "[redacted]"),
        ("port", 5432),
        ("postgres:[redacted]", 2),
    ]


def test_a_program_cannot_repeat_one_word_that_a_template_made():
    template = "listen 80; token <%= @s.reverse.upcase %>;"
    secrets = compiled(f"$s = Sensitive('q7z').unwrap $t = inline_template('{template}')").secrets
    assert secrets.text('bad token "Z7Q" on 80') == 'bad token "[redacted]" on 80'


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("pin=42, not 1423", "pin=[redacted], not 1423"),
        ('{"a": "it\'s \\"x\\""}', '{"a": "[redacted]"}'),
        ("https://app:p@ss@host/a@b", "https://app:[redacted]@host/a@b"),
        ("redis://:word@host", "redis://:[redacted]@host"),
        (f"https://{'t' * 30}@host", "https://[redacted]@host"),
        ("ssh://git@host:22/a@b", "ssh://git@host:22/a@b"),
    ],
)
def test_what_a_program_says_is_searched(text, shown):
    assert Secrets(["42", 'it\'s "x"']).text(text) == shown
