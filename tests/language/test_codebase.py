import json

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from orchestrator.language.compiled import TypeSignature
from tests.compiling import Code

TYPES = {"widget": TypeSignature("widget", frozenset({"name", "size"}), ("name",))}


def environment(code=None, **options):
    return Code(code=code, find_type=TYPES.get, **options)


def messages(catalog):
    return [each.parameters.get("message") for each in catalog.resources if each.type == "Notify"]


def refusal(code, **options):
    with pytest.raises(InputError) as caught:
        environment(code, **options).compile("web1", {})
    return str(caught.value)


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def test_hosts_do_not_see_what_another_loaded_or_overrode(tmp_path):
    write(tmp_path, {"m/manifests/init.pp": "class m { notify { 'm': message => $role } }"})
    shared = environment(
        "if $role == 'db' { include m  Notify <| |> { message +> 'more' } }\n"
        "notify { 'n': message => [defined(Class['m'])] }",
        modulepath=[tmp_path],
    )
    first = catalog_to_data(shared.compile("a", {"role": "web"}))
    assert messages(shared.compile("b", {"role": "db"})) == [["db", "more"], [True, "more"]]
    assert catalog_to_data(shared.compile("a", {"role": "web"})) == first


def test_a_folder_is_evaluated_in_order_of_path(tmp_path):
    write(tmp_path, {"b.pp": "notify { 'b': message => $a }", "a/x.pp": "$a = 1"})
    assert messages(environment(manifest=tmp_path).compile("web1", {})) == [1]


def test_a_variable_wins_over_a_fact_and_loses_to_a_built_in_one():
    catalog = environment("notify { 'n': message => [$a, $facts['a'], $environment] }").compile(
        "web1", {"a": "fact"}, {"a": "variable", "environment": "hidden"}
    )
    assert messages(catalog) == [["variable", "fact", "production"]]
    assert [(m.level, "'environment'" in m.text) for m in catalog.messages] == [("warning", True)]


def test_the_project_comes_before_the_module_path(tmp_path):
    write(tmp_path, {"project/files/f": "own\r\n", "modules/m/files/f": "other"})
    shared = environment(
        "notify { 'n': message => file('m/f') }",
        modulepath=[tmp_path / "modules"],
        project_module=("m", tmp_path / "project"),
    )
    assert messages(shared.compile("web1", {})) == ["own\r\n"]


def test_secrets_stay_out_of_json_unless_asked_for():
    catalog = environment(
        "notify { 'a': message => Sensitive('hunter2'); 'b': message => [Sensitive('hunter2')] }"
    ).compile("web1", {})
    assert "hunter2" not in json.dumps(catalog_to_data(catalog))
    assert json.dumps(catalog_to_data(catalog, reveal_sensitive=True)).count("hunter2") == 2


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("widget { 'a':\n  sise => 1 }", ["<code>:2:3", "'sise'", "Did you mean 'size'?"]),
        ("pakage { 'a': }", ["<code>:1:1", "Did you mean 'package'?"]),
        ("class web {}\ninclude wbe, webb", ["<code>:2:1", "Could not find class 'wbe'"]),
        ("notify { 'a': }\nnotify { 'a': }", ["<code>:2:10", "already declared at <code>:1:10"]),
        ("class c(Integer $n) {}\nclass { 'c': n => 'x' }", ["<code>:2:9", "parameter 'n'"]),
        ("notice(template('m/a.erb'))", ["Could not find template 'm/a.erb'"]),
        ("notise('a')", ["Did you mean 'notice'?"]),
        ("fail('no', 1)", ["<code>:1:1: no 1"]),
        ("class a inherits b {} class b inherits a {} include a", ["inherits from itself"]),
        ("class a {}\nclass a {}", ["<code>:2:1", "already defined"]),
        ("function f() { f() } f()", ["nested too deeply"]),
        ("define d { d { \"${title}x\": } } d { 'x': }", ["declare itself"]),
        pytest.param("notice(" + "1 + " * 9000 + "1)", ["nested too deeply"], id="long-sum"),
        ("break()", ["outside an iteration"]),
        ("return()", ["top level"]),
        ("type A = A notice(1 =~ A)", ["<code>:1:"]),
    ],
)
def test_errors_say_where_and_why(code, expected):
    text = refusal(code)
    assert all(part in text for part in expected), text
