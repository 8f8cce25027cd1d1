"""What is kept from one host's compile for the next must change no result."""

import copy
import random
import zlib
from pathlib import Path

import pytest

from orchestrator.compile.compiler import Compiler
from orchestrator.compile.request import CompileRequest, HostProfile, Recipe
from orchestrator.errors import InputError
from orchestrator.language.codebase import CodePaths
from orchestrator.language.hiera.absence import Searched
from orchestrator.language.host.identity import Identity
from orchestrator.language.memo import Memo, exact_bytes
from orchestrator.language.ruby_bridge.process import RubyProcess
from orchestrator.language.values import Sensitive
from orchestrator.secrecy import SecretText
from tests.compiling import PUPPET_7
from tests.lab import require
from tests.language.fleets import host_facts

SITES = Path(__file__).parent.parent / "language/sites"

VALUES = [1, 1.0, True, "1", "a", "A", "hunter2-long-enough", "", None, ["a"], ["b", "a"], []]
VALUES += [{"x": 1, "y": 2}, {"y": 2, "x": 1}, {"x": "a"}]
ERB = [
    "<%= @a.inspect %>",
    "<%= @a.inspect %><%= @b.inspect %>",
    "<%= @own.inspect %>",
    '<%= @facts["a"].inspect %>',
    '<%= @facts["deep"]["b"].inspect %>',
    '<%= @facts["ruby_fact"].inspect %>',
    '<%= @trusted["domain"].inspect %>',
    '<%= scope["a"].inspect %>',
    '<%= scope["::own"].inspect %><%= has_variable?("b") %>',
    '<%= @a == 1 ? scope["b"].inspect : scope["k::p"].inspect %>',
    '<%= scope.call_function("versioncmp", [@a.to_s, "1"]) %>',
    '<%= scope.function_versioncmp([scope["b"].to_s, "1"]) %>',
    '<%= scope.call_function("getvar", ["a"]).inspect %>',
    "<%= @list.inspect %><%= @same.inspect %>",
    "<% @list << 1 %><%= @list.size %>",
    '<% scope["list"] << 2 if @a == 1 %>',
    "<% @list << 3 %><%= @same.size %><% @list.pop %>",
    '<% warning(@a.inspect) %><%= classes.join(",") %>',
]
EXPRESSIONS = [
    *(f"inline_template('{each}')" for each in ERB),
    *("m::plain($a)", "m::reads($a)", "m::counts($a)", "m::plain(Sensitive($b))"),
    *("regsubst(String($a), 'a', String($b))", "versioncmp(String($a), String($b))"),
    *("lookup(one, Any, undef, 0)", "lookup('k::p', Any, undef, 0)", "lookup(none, Any, undef, 0)"),
    *("$a", "$b", "$own", "$a =~ Optional[Integer[1]]", "$b =~ Enum[String($a)]"),
]
STATEMENTS = [
    "notice(String([%s]))",
    "file { '/f#': content => String([%s]), mode => $a ? { 1 => '0600', default => '0644' } }",
    "notify { 'n#': message => String(%s) }",
    "exec { 'e#': command => '/bin/true', tries => $b ? { 'A' => 0, default => 1 }, tag => 't' }",
    "d { 'd#': password => String($a), other => String(%s) }",
    "d { 'd#': other => 'hunter2-long-enough' }",
    "file { '/g#': content => String($b) } d { 'd#': other => ['a', { 'k' => ' 1 ' }] }",
    "user { 'u#': password => Sensitive(\"x${b}\") }",
    "[1].each |$_| { $own = $b  $tier = db  notice(String([%s])) }",
    "[1].each |$_| { $same = ['x']  notice(String([%s])) }",
]
FUNCTION = "Puppet::Functions.create_function(:'m::%s') do\n# @param x\ndef %s(x); %s; end\nend"
FUNCTIONS = {
    "plain": "[x.inspect]",
    "reads": "[x, closure_scope['::b']].inspect",
    "counts": "@calls = (@calls || 0) + 1",
}
HIERARCHY = """
version: 5
defaults: {datadir: ., data_hash: yaml_data}
hierarchy:
  - {name: node, path: "nodes/%{trusted.certname}.yaml"}
  - {name: tier, path: "%{tier}.yaml"}
  - {name: own, path: "%{module_name}%{::top}.yaml"}
"""


def outcome(compiler, paths, host):
    try:
        result = compiler.compile(CompileRequest(Recipe(paths), copy.deepcopy(host)))
    except InputError as error:
        return str(error)
    steps, kept = result.steps, result.keepsake
    return (
        repr([result.messages, steps.steps, steps.labels, steps.private_paths, kept.exports]),
        (result.reads, result.data_found, result.data_paths),
        (steps.secrets.fingerprint(), zlib.decompress(kept.packed_resources)),
    )


def assert_no_memo_shows(paths, hosts, monkeypatch):
    with Compiler(paths) as compiler:
        remembering = [outcome(compiler, paths, host) for host in hosts]
        with monkeypatch.context() as patch:
            patch.setattr(Memo, "get", lambda *_: None)
            patch.setattr(Searched, "lacks", lambda *_: False)
            for host, found in zip(hosts, remembering, strict=True):
                compiler.codebase.modules.built_in_types.clear()
                assert found == outcome(compiler, paths, host)
    return remembering


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    require("ruby")
    folder = tmp_path_factory.mktemp("modules")
    (functions := folder / "m/lib/puppet/functions/m").mkdir(parents=True)
    for name, body in FUNCTIONS.items():
        (functions / f"{name}.rb").write_text(FUNCTION % (name, name, body))
    (facts := folder / "m/lib/facter").mkdir()
    (facts / "f.rb").write_text("Facter.add(:ruby_fact) { }")
    return folder


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 20))]
)
def test_memos_change_no_result_on_a_random_site(tmp_path, modules, monkeypatch, seed):
    pick = random.Random(seed).choice
    names = ["h1", "h2", "h3.x"]
    (tmp_path / "nodes").mkdir()
    (tmp_path / "hiera.yaml").write_text(HIERARCHY)
    for place in (*(f"nodes/{name}" for name in names), "web", "db", "t"):
        keys = (pick(["one", "k::p", "k::q", "k::r", "unread"]) for _ in "12")
        (tmp_path / f"{place}.yaml").write_text("".join(f"{key}: {place}\n" for key in set(keys)))

    def statements():
        for number in range(8):
            yield pick(STATEMENTS).replace("#", str(number)).replace("%s", pick(EXPRESSIONS))

    def body():
        top = pick(["", "$top = t", "$tier = web"])
        return f"$own = $a  $list = ['x']  $same = $list  {' '.join(statements())} {top} include k"

    code = f"""
        define d($password = undef, $other = undef) {{ }}
        class k($o = 0, $p = 0, $q = 0, $r = 0) {{ notice([$o, $p, $q, $r]) }}
        case $site {{ {" ".join(f"{number}: {{ {body()} }}" for number in range(6))} }}
    """
    paths = CodePaths(None, code, (modules,), None, tmp_path / "hiera.yaml", PUPPET_7)
    hosts = []
    for _ in range(90):
        facts = {"a": pick(VALUES), "b": pick(VALUES[3:9]), "site": pick(range(6))}
        facts |= {"deep": {"b": pick(VALUES)}, "ruby_fact": 1}
        facts |= pick([{}, {}, {}, {"tier": "web"}, {"key": Sensitive("a-secret")}])
        if pick(range(8)) == 0:
            del facts["ruby_fact"]
        identity = Identity(likely_certname=pick([None, None, None, "h1.x"]))
        hosts.append(HostProfile(pick(names), facts, identity=identity))

    outcomes = assert_no_memo_shows(paths, hosts, monkeypatch)

    assert sum(not isinstance(each, str) for each in outcomes) > 20


@pytest.mark.parametrize("template", ERB)
def test_memos_change_no_templates_text(modules, monkeypatch, template, shared_site):
    paths, compiler = shared_site
    facts = [{"a": a, "b": b, "deep": {"b": a}} for a in VALUES for b in ("a", None)]
    hosts = [HostProfile("h", each, {"template": template}) for each in facts]

    remembering = [outcome(compiler, paths, host) for host in hosts]
    monkeypatch.setattr(Memo, "get", lambda *_: None)

    assert remembering == [outcome(compiler, paths, host) for host in hosts]


@pytest.mark.parametrize(
    "templates",
    [
        "'<% @h.replace(@h.sort.to_h) %>', '<%= @h.keys %><%= @n %>'",
        """'<% @h["b"] = @h.delete("b") %>', '<%= @h.keys %><%= @n %>'""",
        """'<% @h["a"] = @h["b"] %>', '<% @h["a"] << @n %><%= @h %>'""",
        """'<% @h["a"].freeze %>', '<% @h["a"] << @n %>'""",
        "'<% Error = 5 %>', '<%= Error %><%= @n %>'",
    ],
)
def test_a_change_that_leaves_values_equal_is_made_for_each_host(templates, monkeypatch):
    require("ruby")
    paths = CodePaths(code=f"$h = {{b => [1], a => [1]}}  notice(inline_template({templates}))")

    assert_no_memo_shows(paths, [HostProfile("h", {"n": n}) for n in (1, 2)], monkeypatch)


@pytest.fixture(scope="module")
def shared_site(modules):
    code = """
        $own = $facts['b']  $list = ['x']
        $same = $facts['b'] ? { undef => $list, default => ['x'] }
        notice(inline_template('<%= @list %>', $template, '<%= @list %><%= @same %>'))
    """
    paths = CodePaths(code=code, modulepath=(modules,), server=PUPPET_7)
    with Compiler(paths) as compiler:
        yield paths, compiler


@pytest.mark.slow
@pytest.mark.parametrize("manifest", sorted(SITES.glob("*.pp")), ids=lambda path: path.stem)
def test_memos_change_no_result_of_public_modules(manifest, puppet_modules, monkeypatch):
    require("ruby")
    modulepath = (SITES.with_name("modules"), puppet_modules)
    systems = enumerate(["debian12", "rocky9", "debian12"])
    hosts = [HostProfile(f"web{number}", host_facts(name, number)) for number, name in systems]

    assert_no_memo_shows(CodePaths(manifest, None, modulepath, server=PUPPET_7), hosts, monkeypatch)


def test_only_what_differs_goes_to_ruby_again(modules, monkeypatch):
    code = """notice(m::plain($a), inline_template('<%= @facts["a"] %>', '<%= scope["b"] %>'))"""
    paths, sent = CodePaths(code=code, modulepath=(modules,)), []
    exchange = RubyProcess.exchange
    with Compiler(paths) as compiler:
        outcome(compiler, paths, HostProfile("h1", {"a": 1, "b": 1}))
        monkeypatch.setattr(RubyProcess, "exchange", lambda *a: sent.append(a[1]) or exchange(*a))
        outcome(compiler, paths, HostProfile("h2", {"a": 1, "b": 2}))

    assert [message[0] for message in sent] == ["begin", "render", "return"]


def test_a_secret_has_no_exact_bytes():
    assert exact_bytes([SecretText("a")]) is None
    assert len({exact_bytes(value) for value in VALUES}) == len(VALUES)


def test_a_memo_forgets_what_is_not_asked_for():
    memo = Memo(100_000)
    memo.keep("wanted", 1, 1000)
    for number in range(500):
        memo.keep(number, number, 1000)
        assert memo.get("wanted") == 1

    assert (memo.get(0), memo.get(499)) == (None, 499)


@pytest.mark.parametrize("before", ["", "$tier = web", "$top = t"])
def test_a_miss_in_hiera_holds_only_while_its_variables_do(tmp_path, monkeypatch, before):
    (tmp_path / "hiera.yaml").write_text(HIERARCHY)
    (tmp_path / "db.yaml").write_text("one: found")
    code = f"""
        {before}  notice(lookup(none, Any, first, 0), lookup(absent, Any, undef, 0))
        [1].each |$_| {{ $tier = db  notice(lookup(one, Any, undef, 0)) }}
    """
    paths = CodePaths(code=code, hiera_config=tmp_path / "hiera.yaml")

    [(shown, *_)] = assert_no_memo_shows(paths, [HostProfile("h", {"a": 1})], monkeypatch)

    assert "found" in shown
