"""What Puppet cannot be the reference for. catalogs/*ruby_*.pp are compared with it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from orchestrator.errors import InputError
from tests.compiling import Code
from tests.lab import require

MODULES = Path(__file__).parents[1] / "modules"


@pytest.fixture(autouse=True)
def ruby():
    require("ruby")


def site(code, *modulepath):
    return Code(code=code, modulepath=[MODULES, *modulepath])


@pytest.fixture(scope="module")
def render():
    environment = site("notify { 'n': message => inline_template($source) }")

    def render(source, **facts):
        catalog = environment.compile("host", facts, {"source": source})
        return catalog.resources[-1].parameters["message"]

    return render


def test_one_process_serves_every_host_with_its_own_facts(render):
    source = "<%= Process.pid %> <%= Facter.value('os.name') %> <%= @os['name'] %>"
    first, second = (render(source, os={"name": name}).split() for name in "ab")
    assert (first[1:], second) == (["a", "a"], [first[0], "b", "b"])


def test_nothing_is_left_for_the_next_host(render):
    render("<% $g = @i = @@c = K = l = 1; ENV['E'] = '1'; def m; end %>")
    source = "<%= [$g, @i, defined?(@@c), defined?(K), defined?(l), ENV['E'], defined?(m)] %>"
    assert render(source) == f"[{', '.join(['nil'] * 7)}]"


def test_printing_and_reading_leave_the_channel_alone(render):
    source = "<% puts 1; STDOUT.syswrite('['); warn 'x' * 99999; system('echo 2; cat') %>ok"
    assert render(source) == "ok"


def test_an_installed_puppet_is_never_loaded(render):
    source = """<% require 'puppet'; require 'puppet/util'; require 'facter' -%>
<%= $LOADED_FEATURES.grep(%r{/(puppet|facter)(/util)?[.]rb}).grep_v(/ruby_bridge/) %>"""
    assert render(source) == "[]"


def test_needs_none_of_puppets_libraries(tmp_path, monkeypatch):
    real = subprocess.check_output(["ruby", "-e", "print RbConfig.ruby"], text=True)
    (tmp_path / "hide.rb").write_text(
        "$:.reject! { |folder| File.exist?(File.join(folder, 'puppet.rb')) }"
    )
    (tmp_path / "ruby").write_text(
        f'#!/bin/sh\nexec {real} --disable-gems -r{tmp_path}/hide.rb "$@"\n'
    )
    (tmp_path / "ruby").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    code = "$word = 'a' notify { template('rubyish/inner.erb').chomp: }"
    assert site(code).compile("host", {}).resources[-1].title == "A!A!"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a\n<%= @unset.size %>", r"inline_template:2: undefined method .size. for nil"),
        ("a\n\n<% 1 +* 2 ) %>", r"inline_template:3: syntax error"),
        ("\n<% scope.function_fail(['stop']) %>", r"inline_template:2: stop"),
        ("<% scope.function_rubyish_old(['refuse']) %>", r"rubyish_old\.rb:5: no thanks"),
        ("<% scope.function_rubyish_old([]) %>", r"expects at least 1 argument"),
        ("\n<% scope.function_nonesuch([]) %>", r"inline_template:2: Unknown function"),
        ("<% Puppet::Indirector %>", r"orch does not provide Puppet::Indirector"),
        ("<% def f; f; end; f %>", r"stack level too deep"),
        ("<%= 255.chr %>", r"did not produce UTF-8"),
        ("<% exit 1 %>", r"inline_template:1: exit"),
        ("<% exit! %>", r"inline template did not finish, because Ruby ended"),
    ],
)
def test_a_failure_is_placed_and_spares_the_next_host(render, source, expected):
    with pytest.raises(InputError, match=expected) as caught:
        render(source)
    assert caught.value.position.line == 1
    assert render("<%= 1 + 1 %>") == "2"


def test_return_passes_through_a_ruby_function():
    code = """function f() { rubyish::pick_apart({1 => 2}) |$k, $v| { return('early') } 'late' }
    notify { f(): }"""
    assert site(code).compile("host", {}).resources[-1].title == "early"


def test_stdlib_falls_back_to_its_ruby(puppet_modules):
    code = (
        "notify { 'n': message => [stdlib::ip_in_range('10.0.0.1', '10.0.0.0/8'), bool2num(true)] }"
    )
    catalog = site(code, puppet_modules).compile("host", {})
    assert catalog.resources[-1].parameters["message"] == [True, 1]


@pytest.fixture
def no_ruby(tmp_path, monkeypatch):
    for name in "PATH", "ORCH_RUNTIME_DIR", "ORCH_CONDA_CHANNEL":
        monkeypatch.setenv(name, str(tmp_path))


@pytest.mark.parametrize(
    ("code", "name"),
    [("template('rubyish/inner.erb')", "inner.erb"), ("rubyish::same(1)", "rubyish::same")],
)
def test_without_ruby_the_error_says_who_needs_it(no_ruby, code, name):
    with pytest.raises(InputError, match=f"{name}.* needs Ruby.* on the controller's PATH"):
        site(code).compile("host", {})


def test_without_ruby_a_type_still_compiles(no_ruby):
    catalog = site("rubyish_port { 'a': in_limit => 1 }").compile("host", {})
    assert catalog.resources[-1].parameters == {"in_limit": 1}


def test_a_busy_ruby_ends_when_orch_is_killed(tmp_path):
    fifo = tmp_path / "alive"
    os.mkfifo(fifo)
    code = f"""inline_template('<% f = File.open("{fifo}", "w"); loop {{ sleep 0.1 }} %>')"""
    script = f"""from tests.compiling import Code
Code(code={code!r}).compile('host', {{}})"""
    with subprocess.Popen([sys.executable, "-c", script]) as orch, fifo.open() as alive:
        orch.kill()
        assert alive.read() == ""  # Returns only when Ruby's end has closed.


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [('"upcase", "a"', "A"), ('"flatten", nil', "[]"), ('"flatten", {"a" => 1}', '["a", 1]')],
)
def test_call_function_spreads_its_arguments_as_puppet_does(arguments, shown):
    code = f"notify {{ inline_template('<%= scope.call_function({arguments}) %>'): }}"
    assert site(code).compile("host", {}).resources[-1].title == shown
