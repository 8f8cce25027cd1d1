"""A catalog that depends on something which orch lacks is refused, however the code reads it."""

import pytest

from orchestrator.language.diagnostics import GAPS, EvaluationSettings, GapError
from orchestrator.language.host.identity import Identity
from orchestrator.language.ruby_facts import defined_facts
from tests.compiling import Code

FACTS = {"kernel": "Linux", "networking": {"fqdn": "web1.example.test", "hostname": "web1"}}
SHORT_NAME = Identity(likely_certname="web1.example.test")
FUNCTION = """Puppet::Functions.create_function(:'tiers::read') do
  def read; closure_scope['facts'].dig('tier', 'name'); end
end"""


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    write(folder / "tiers/lib/facter/tier.rb", "Facter.add(:tier) { setcode { 'gold' } }")
    write(folder / "tiers/lib/puppet/functions/tiers/read.rb", FUNCTION)
    return folder


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def hierarchy(folder, path, *files):
    for name in files:
        write(folder / "data" / name, f"key: {name}")
    return write(folder / "hiera.yaml", f"version: 5\nhierarchy: [{{name: A, path: '{path}'}}]")


def compiled(code, *modulepath, facts=FACTS, identity=None, hiera=None, stop=True, **settings):
    return Code(
        code=code,
        modulepath=modulepath,
        hiera_config=hiera,
        settings=EvaluationSettings(deferred_errors=GAPS if stop else frozenset(), **settings),
    ).compile("web1", facts, {}, identity)


def erb(code):
    return f"inline_template('<%= {code} %>')"


READS = [
    *("$tier", "$::tier", "$facts['tier']", "$facts.dig('tier')", "$facts.get('tier.name')"),
    *("fact('tier')", "getvar('facts.tier')", "getvar('tier')", "defined('$tier')"),
    *("'tier' in $facts", "/^ti/ in $facts", "has_key($facts, 'tier')", "$facts.keys"),
    *("($facts + {})['tier']", "$facts.filter |$k, $v| { $k == 'tier' }", '"${facts}"'),
    *("with($facts) |$all| { $all['tier'] }", "inline_epp('<%= $facts[tier] %>')"),
    "case $facts { {'tier' => 'gold'}: { 1 } }",
    "tiers::read()",
    *map(erb, ["@tier", '@facts["tier"]', '@facts.key?("ti" + "er")', "@facts.keys.size"]),
    *map(erb, ['scope["::tier"]', 'scope["facts"].fetch("tier", 1)', "Facter.value(:tier)"]),
    *map(erb, ['instance_variable_get("@" + "tier")', 'scope.to_hash["tier"]']),
]


@pytest.mark.parametrize("read", READS)
def test_a_ruby_fact_stops_the_host_until_it_is_supplied(modules, read):
    code = f"$x = {read}"
    with pytest.raises(GapError, match=r"<code>:1:.*tier"):
        compiled(code, modules)
    for value in ({"name": "gold"}, None):
        assert compiled(code, modules, facts=FACTS | {"tier": value}).name == "web1"


@pytest.mark.parametrize(
    "read",
    [
        *("$facts['other']", "$facts['kernel']", "'kernel' in $facts", "$facts =~ Hash"),
        *("with(1) |$tier| { $tier }", "inline_template('root@tier <%# @tier %>')"),
        erb('@facts["kernel"]'),
    ],
)
def test_what_is_no_ruby_fact_goes_on(modules, read):
    assert compiled(f"$x = {read}", modules).messages == []


def test_a_null_fact_is_absent(modules):
    code = "notice('tier' in $facts)"
    assert compiled(code, modules, facts={"tier": None}).messages[0].text == "false"


def test_a_command_that_changes_nothing_gets_a_warning(modules):
    (warning,) = compiled("$x = $facts['tier']", modules, stop=False).messages
    assert "'tier', which the module 'tiers' defines in Ruby" in warning.text


def test_the_gap_is_named_when_its_undef_fails_later(modules):
    with pytest.raises(GapError, match=r"(?s)'tier'.*then failed.*not applicable"):
        compiled("$x = $facts['tier']['name']", modules)


@pytest.mark.parametrize("variable", ["facts.tier", "tier", "::tier"])
def test_a_hiera_path_on_a_ruby_fact_stops_the_host(modules, tmp_path, variable):
    hiera = hierarchy(tmp_path, f"tier-%{{{variable}}}.yaml")
    with pytest.raises(GapError, match="'tier'"):
        compiled("lookup('key', undef, undef, 1)", modules, hiera=hiera)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("Facter.add 'A' do\nend\n# Facter.add(:b)", {"a"}),
        ('Facter.add(\n  :"a_b", type: :aggregate) {}', {"a_b"}),
        ("Facter.define_fact('a.b')", {"a", "a.b"}),
        ('Facter.add("vg_#{group[0]}_size".to_sym) do', {"vg_*_size"}),
        ("Facter.add('disk_' + name) do", {"disk_*"}),
        ("%w[a b].each do |name|\n  Facter.add(name) do", {"a", "b"}),
        ("ALL = { a: 1 }.freeze\nALL.each { |name, _| Facter.add(name.to_sym) {} }", {"a"}),
        ("name = 'a'\nFacter.add(name) do", {"a"}),
        ('Facter.add("#{prefix}_#{key}") {}', {"*"}),
        ("YAML.load_file(path).each { |name, _| Facter.add(name) {} }", {"*"}),
    ],
)
def test_the_facts_of_a_module_are_read_from_its_source(tmp_path, source, names):
    write(tmp_path / "lib/facter/facts.rb", source)
    assert defined_facts(tmp_path) == names


def test_a_cloud_fact_stops_only_a_host_in_that_cloud():
    code = "$x = $facts['ec2_metadata']"
    assert compiled(code, facts={"dmi": {"manufacturer": "Dell"}}).messages == []
    with pytest.raises(GapError, match="ec2_metadata"):
        compiled(code, facts={"dmi": {"manufacturer": "Amazon EC2"}})


def test_a_collector_of_exports_stops_unless_no_other_host_exports():
    code = "define member() {} @@member { own: } @member { local: } Member <<| |>>"
    for others in ((), ["sshkey"]):
        with pytest.raises(GapError, match="exported Member"):
            compiled(code, not_exported=frozenset(others))
    for types in (["member"], ["*"]):
        resources = compiled(code, not_exported=frozenset(types)).resources
        assert [each.title for each in resources if each.type == "Member"] == ["own"]


@pytest.mark.parametrize(
    ("nodes", "stops"),
    [
        ("node 'web1.example.test' {} node default {}", True),
        ("node 'web1.example.test' {}", True),
        (r"node /\.example\.test$/ {} node default {}", True),
        ("node /^web/ {} node 'web1.example.test' {}", True),
        ("node /^web/ {} node default {}", False),
        ("node 'web1' {} node /example/ {}", False),
        ("node 'db.example.test' {} node default {}", False),
    ],
)
def test_a_node_definition_for_the_fqdn_is_not_missed(nodes, stops):
    if stops:
        with pytest.raises(GapError, match="node_certname"):
            compiled(nodes, identity=SHORT_NAME)
    else:
        assert compiled(nodes, identity=SHORT_NAME).messages == []


@pytest.mark.parametrize(
    ("path", "files", "stops"),
    [
        ("%{trusted.certname}.yaml", ["web1.example.test.yaml"], True),
        ("%{::clientcert}.yaml", ["web1.example.test.yaml"], True),
        ("in-%{trusted.domain}.yaml", ["in-example.test.yaml"], True),
        ("in-%{trusted.domain}.yaml", [], False),
        ("%{trusted.certname}.yaml", ["web1.yaml", "web1.example.test.yaml"], False),
        ("%{trusted.hostname}.yaml", ["web1.yaml"], False),
    ],
)
def test_a_hiera_file_for_the_fqdn_is_not_missed(tmp_path, path, files, stops):
    options = {"identity": SHORT_NAME, "hiera": hierarchy(tmp_path, path, *files)}
    code = "lookup('key', undef, undef, 1)"
    if stops:
        with pytest.raises(GapError, match=files[0]):
            compiled(code, **options)
    else:
        assert compiled(code, **options).messages == []


@pytest.mark.parametrize(
    "read",
    [
        "$trusted['extensions']['pp_role']",
        "$trusted.dig('extensions', 'pp_role')",
        erb('@trusted["extensions"]["pp_role"]'),
    ],
)
def test_extensions_must_be_stated(read):
    with pytest.raises(GapError, match="node_extensions"):
        compiled(f"notice({read})")
    stated = Identity(extensions={"pp_role": "web"})
    assert compiled(f"notice({read})", identity=stated).messages[0].text == "web"


def test_a_setting_that_orch_lacks_stops_the_host():
    with pytest.raises(GapError, match="settings::hostcert"):
        compiled("$x = $settings::hostcert")
