import pytest

from tests.language.test_codebase import environment, messages, refusal, write


@pytest.fixture
def modulepath(tmp_path):
    files = {
        "web/manifests/server.pp": "class web::server($port = 80) { }",
        "web/functions/address.pp": "function web::address() { 1 }",
        "web/types/port.pp": "type Web::Port = Integer",
        "web/templates/port.epp": "port <%= $port %>",
    }
    write(tmp_path, files)
    return [tmp_path]


def test_an_error_shows_its_place_the_line_and_a_fix():
    assert refusal("$a = 1\n$b = upcse('x')").splitlines() == [
        "<code>:2:6: Unknown function: 'upcse'",
        "    $b = upcse('x')",
        "         ^",
        "Did you mean 'upcase'?",
    ]


@pytest.mark.parametrize(
    ("code", "meant"),
    [
        ("include web::sever", "web::server"),
        ("web::adress()", "web::address"),
        ("function double($n) { $n } duble(1)", "double"),
        ("notice(1 =~ Web::Prot)", "Web::Port"),
        ("notice(1 =~ Integr)", "Integer"),
        ("class { 'web::server': prot => 1 }", "port"),
        ("notify { 'a': mesage => 1 }", "message"),
        ("notfy { 'a': }", "notify"),
    ],
)
def test_a_misspelt_name_gets_a_suggestion(code, meant, modulepath):
    assert refusal(code, modulepath=modulepath).endswith(f"Did you mean '{meant}'?")


@pytest.mark.parametrize(
    "code", ["$port = 1 $a = $prot", "include web::server $a = $web::server::prot"]
)
def test_a_misspelt_variable_gets_a_suggestion(code, modulepath):
    [warning] = environment(code, modulepath=modulepath).compile("web1", {}).messages
    assert warning.text.endswith("Did you mean 'port'?")


def test_the_shown_line_keeps_a_password_hidden():
    error = refusal("user { 'a': password => Sensitive('hunter2'), shel => 1 }")
    assert "hunter2" not in error
    assert "Sensitive('*******'), shel" in error


def test_deferrable_epp_waits_only_for_a_deferred_value(modulepath):
    code = """[1, Deferred('join', [[2]])].each |$index, $port| {
      notify { "n${index}": message => stdlib::deferrable_epp('web/port.epp', { port => $port }) }
    }"""
    now, later = messages(environment(code, modulepath=modulepath).compile("web1", {}))
    assert now == "port 1"
    assert (later.name, later.arguments[0]) == ("inline_epp", "port <%= $port %>")
