"""When a port stands in for a module's Ruby, and that the Ruby runs when it does not."""

import json
import re
import shutil
from pathlib import Path

import pytest

from orchestrator.catalog.registry import builtin_types
from orchestrator.catalog.ruby_choice import RubyChoice
from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from orchestrator.language.codebase import Codebase, CodePaths
from orchestrator.language.compiler.builder import CatalogBuilder
from orchestrator.language.functions.registry import find_function, function_names
from orchestrator.language.host.inputs import HostInputs
from orchestrator.language.modules import Modules
from orchestrator.language.ports import COMPARED, why_not_ported
from orchestrator.language.ports.record import record
from tests.compiling import Code, Site
from tests.lab import require
from tests.language.comparison import comparable
from tests.language.test_catalogs import FACTS, HERE
from tests.language.test_codebase import write

PICK = "stdlib/lib/puppet/parser/functions/pick.rb"


@pytest.fixture(autouse=True)
def ruby():
    require("ruby")


@pytest.fixture
def modules(tmp_path, puppet_modules):
    """A module path with copies of Debian's modules, for a test to change."""
    for name in ("stdlib", "concat"):
        shutil.copytree(puppet_modules / name, tmp_path / "modules" / name)
    return tmp_path / "modules"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def set_metadata(module, **changes):
    path = module / "metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def reason(modules, kind, name):
    return why_not_ported(Modules([modules], None), kind, name)


def said(code, *modulepath, **facts):
    catalog = Code(code=code, modulepath=modulepath).compile("host", facts)
    return [message.text for message in catalog.messages if message.level == "notice"]


def function(name, body):
    return f"Puppet::Functions.create_function(:{name}) do def {name}(*args) {body} end end"


def test_debians_modules_keep_every_port(puppet_modules):
    modules = Modules([puppet_modules], None)
    ports = [("type", name) for name in builtin_types()]
    ports += [("function", n) for n in function_names() if find_function(n).origin == "port"]
    assert {why_not_ported(modules, kind, name) for kind, name in ports} == {None}


def test_the_recorded_digests_are_what_the_script_makes(puppet_modules):
    made = record([puppet_modules / "stdlib"])["modules"]["puppetlabs-stdlib"]
    known = json.loads(COMPARED.read_text())["modules"]["puppetlabs-stdlib"]
    assert made["function"]["pick"] in known["function"]["pick"].split()
    assert made["type"]["file_line"] in known["type"]["file_line"].split()


def test_only_puppets_own_functions_count_as_core():
    require("puppet")
    library = Path("/usr/lib/ruby/vendor_ruby/puppet")
    files = [*library.glob("functions/*.rb"), *library.glob("parser/functions/*.rb")]
    core = {name for name in function_names() if find_function(name).origin == "core"}
    # These two come with PuppetDB and with Bolt, and answer from orch's store.
    own = {"puppetdb_query", "puppetdb_fact"}
    assert core - own == {path.stem for path in files} & set(function_names())


def test_another_release_is_not_ported(modules):
    set_metadata(modules / "stdlib", version="99.0.0")
    assert reason(modules, "type", "file_line") == (
        "stdlib 99.0.0 has not been compared with orch's file_line"
    )
    assert reason(modules, "type", "concat_file") is None


def test_a_fork_is_not_ported(modules):
    set_metadata(modules / "stdlib", name="acme/stdlib")
    assert reason(modules, "type", "anchor") == "the module acme-stdlib has its own anchor"


@pytest.mark.parametrize("metadata", ["", "[]", "{", '{"name": "puppetlabs-stdlib"}'])
def test_a_module_that_does_not_say_what_it_is_is_not_ported(modules, metadata):
    (modules / "stdlib/metadata.json").write_text(metadata)
    assert reason(modules, "function", "pick")


def test_a_patch_ends_only_the_ports_that_it_touches(modules):
    edit(modules / "stdlib/lib/puppet/provider/file_line/ruby.rb", "fh.puts", "fh.print")
    edit(modules / "concat/lib/puppet/type/concat_fragment.rb", "'10'", "'20'")
    edit(modules / "stdlib/lib/puppet/parser/functions/str2bool.rb", "true", "false")
    patched = [("type", "file_line"), ("type", "concat_file"), ("function", "any2bool")]
    assert all("is not what orch's was compared" in reason(modules, *each) for each in patched)
    assert reason(modules, "type", "anchor") is reason(modules, "function", "pick") is None


def test_comments_and_line_endings_are_no_patch(modules):
    text = f"# ours\n\n{(modules / PICK).read_text()}"
    (modules / PICK).write_bytes(text.replace("\n", " \r\n  ").encode())
    assert reason(modules, "function", "pick") is None


def test_a_provider_that_another_module_replaces_is_a_patch(modules):
    write(modules, {"acme/lib/puppet/provider/file_line/ruby.rb": "nil"})
    assert reason(modules, "type", "file_line")


def test_a_modules_own_port_stands(modules):
    write(modules, {"acme/lib/puppet/type/thing.rb": "", "acme/orch/types/thing.py": ""})
    assert reason(modules, "type", "thing") is None


def test_a_compared_function_needs_no_ruby_and_is_pure(modules, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert is_pure("notice(pick('a'), merge({}, {}))", modules)


def is_pure(code, modules):
    with Codebase(CodePaths(code=code, modulepath=[modules])) as codebase:
        evaluator = codebase.evaluator(HostInputs("host", {}))
        CatalogBuilder(evaluator).build()
        return evaluator.is_pure


def test_a_patched_function_runs_and_its_catalog_is_not_shared(modules):
    edit(modules / PICK, "args[0]", "Time.now && args[-1]")
    assert said("notice(pick('a', 'b'))", modules) == ["b"]
    assert not is_pure("notice(pick('a'))", modules)


def test_a_module_cannot_replace_a_function_of_puppets(tmp_path):
    write(tmp_path, {"acme/lib/puppet/functions/join.rb": function("join", "'theirs'")})
    assert said("notice(join([1, 2]))", tmp_path) == ["12"]


def test_a_module_may_use_the_name_of_an_objects_attribute(tmp_path):
    write(tmp_path, {"acme/lib/puppet/functions/host.rb": function("host", "'theirs'")})
    assert said("notice(URI('http://a/').host, host('x'))", tmp_path) == ["a theirs"]


def test_a_module_gets_its_own_namesake_first_and_then_its_dependencys(modules):
    classes = {
        f"{name}/manifests/init.pp": f"class {name} {{ notice(pick('a')) }}"
        for name in ("user_of_none", "user_of_zoo", "zoo")
    }
    write(modules, classes | {"zoo/lib/puppet/functions/pick.rb": function("pick", "'zoo'")})
    write(modules, {"user_of_zoo/metadata.json": '{"dependencies": [{"name": "acme/zoo"}]}'})
    assert said("include user_of_none, user_of_zoo, zoo", modules) == ["a", "zoo", "zoo"]


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("to_yaml('a', {'header' => true})", "%YAML 1.1\n--- a\n"),
        ("parsejson('[1] /* one */')", "[1]"),
        ("glob(\"${module_directory('concat')}/{metadata,none}.json\").length", "1"),
        ("reverse([1, 2], 'ignored')", "[2, 1]"),
    ],
)
def test_what_a_port_lacks_is_left_to_the_module(modules, call, result):
    assert said(f"notice({call})", modules) == [result]
    with pytest.raises(InputError):
        said(f"notice({call})")


def test_arguments_that_neither_takes_get_the_ports_error(modules):
    with pytest.raises(InputError, match="'dirname' argument 1 expects a String"):
        said("notice(dirname(1))", modules)


@pytest.mark.parametrize(
    "call", ['loadyaml("${m}/../../x")', 'loadjson("${m}/../../x")', 'glob("${m}/{..,a}/{..,a}/*")']
)
def test_the_modules_function_cannot_climb_out_either(modules, call):
    set_metadata(modules / "stdlib", version="99.0.0")
    (modules.parent / "x").write_text("1")
    with pytest.raises(InputError, match="leads out of the module path"):
        said(f"$m = module_directory('concat') notice({call})", modules)


@pytest.mark.parametrize("case", ["functions_stdlib", "ensure_resources", "defined"])
def test_stdlibs_ruby_gives_what_the_ports_give(modules, case):
    set_metadata(modules / "stdlib", version="99.0.0")
    facts = json.loads(FACTS.read_text())

    def compiled(*modulepath):
        code = Code(
            manifest=HERE / f"catalogs/{case}.pp", modulepath=[HERE / "modules", *modulepath]
        )
        catalog = code.compile(facts["networking"]["fqdn"], facts)
        return comparable(catalog_to_data(catalog, reveal_sensitive=True))

    assert compiled(modules) == compiled()


def test_stdlibs_ruby_reads_the_catalog_and_takes_blocks(modules):
    set_metadata(modules / "stdlib", version="99.0.0")
    code = """
        file { '/a': owner => 'ann', require => Notify['n'] } notify { 'n': }
        notice(defined_with_params(File, {'owner' => 'ann'}), defined_with_params(File, {'owner' => 'bo'}))
        notice(defined_with_params(File['/a'], {'require' => Notify['n']}), getparam(File['/a'], 'owner'))
        notice(stdlib::str2resource('File[/a]') == File['/a'], to_ruby([/a/]))
        notice(['a'].merge |$all, $i, $v| { {$v => $i} }, {'a' => 1}.merge |$all, $k, $v| { {$v => $k} })
        validate_cmd('yes', 'grep -q yes %')
    """  # noqa: E501
    assert said(code, modules) == [
        "true false",
        "true ann",
        'true [{"__ptype" => "Regexp", "__pvalue" => "a"}]',
        "{a => 0} {1 => a}",
    ]
    with pytest.raises(InputError, match="returned 1"):
        said("validate_cmd('no', 'grep -q yes %')", modules)


def test_stdlibs_ruby_hides_secrets_and_nothing_else(modules):
    set_metadata(modules / "stdlib", version="99.0.0")
    code = """
        $secret = Sensitive('hunter22').unwrap
        ensure_resource('file', '/etc/a', {'content' => $secret, 'owner' => 'ann'})
        file { '/etc/b': content => base64('encode', $secret), require => File['/etc/a'] }
    """
    shown = catalog_to_data(Code(code=code, modulepath=[modules]).compile("host", {}))
    first, second = shown["resources"][-2:]
    assert not re.search("hunter22|aHVudGVyMjI", json.dumps(shown))
    assert (first["type"], first["title"], first["parameters"]["owner"]) == (
        "File",
        "/etc/a",
        "ann",
    )
    assert second["parameters"]["require"] == "File[/etc/a]"


def test_a_type_that_is_not_ported_takes_the_modules_attributes(modules):
    code = "file_line { 'a': path => '/a', line => 'b', colour => 'red' }"
    with pytest.raises(InputError, match="colour"):
        Site(code=code, modulepath=[modules]).compile("host", {})
    path = modules / "stdlib/lib/puppet/type/file_line.rb"
    edit(path, "  newparam(:path) do", "  newparam(:colour)\n  newparam(:path) do")
    catalog = Site(code=code, modulepath=[modules]).compile("host", {})
    assert catalog.resources[-1].parameters["colour"] == "red"


def needs_ruby(code, *modulepath):
    site = Site(code=code, modulepath=modulepath)
    resource = site.compile("host", {}).resources[-1]
    choice = RubyChoice(site.compiler.codebase.modules, builtin_types().get)
    return choice.reasons([resource], "posix").get(resource)


@pytest.mark.parametrize(
    ("attributes", "why"),
    [
        ("value => 1", None),
        ("ensure => absent", "inifile 5.4.0 removes a section with its last setting"),
        ("value => [1, 2]", "inifile 5.4.0 writes only one value of an array"),
    ],
)
def test_a_use_in_which_the_release_differs_runs_as_ruby(puppet_modules, attributes, why):
    code = f"ini_setting {{ 'a': path => '/a', setting => 'b', {attributes} }}"
    assert needs_ruby(code, puppet_modules) == why
    assert needs_ruby(code) is None


def test_an_attribute_that_a_provider_adds_to_a_port_runs_as_ruby(tmp_path):
    source = "Puppet::Type.type(:host).newparam(:size)"
    write(tmp_path, {"acme/lib/puppet/provider/host/more.rb": source})
    assert needs_ruby("host { 'a': ip => '192.0.2.1' }", tmp_path) is None
    assert "adds 'size'" in needs_ruby("host { 'a': size => 1 }", tmp_path)
