"""What orch adds to Puppet's backends: secrets, sharing, and distrust of facts."""

import json

import pytest

from orchestrator import InputError, Session
from tests.compiling import Site
from tests.lab import require

TOKEN = "s.7Hq2LmX9"
RUBY = """
$opened = Mutex.new
Puppet::Functions.create_function(:safe) do
  def safe(key, options, context)
    $opened.synchronize { context.explain { "tried #{key} with #{options['token']}" } }
    case key
    when 'plain' then 'nothing to hide'
    when 'wrapped'
      context.explain { 'read pearl-77' }
      Puppet::Pops::Types::PSensitiveType::Sensitive.new('pearl-77')
    when 'broken' then raise "refused: #{options}"
    when 'first' then context.cache(1, context.interpolate("%{lookup('sealed')}")).size
    when 'later' then context.cached_value(1)
    when 'through'
      call_function('eyaml_lookup_key', 'sealed', { 'path' => options['file'] }, context)
    else context.not_found
    end
  end
end
"""
PUPPET = """
function own(String $key, Hash $options, Puppet::LookupContext $context) {
  case $key {
    'role': { $options['role'] }
    'outside': { $context.cached_file_data($options['file']) }
    'context': { [$context] }
    default: { $context.not_found }
  }
}
"""


@pytest.fixture
def project(tmp_path):
    require("ruby")

    def write(*levels):
        hierarchy = [{"name": f"L{n}", **level} for n, level in enumerate(levels)]
        files = {
            "bolt-project.yaml": "",
            "hiera.yaml": json.dumps({"version": 5, "hierarchy": hierarchy}, indent=1),
            "lib/puppet/functions/safe.rb": RUBY,
            "functions/own.pp": PUPPET,
            "facts.json": '{"fqdn": "a.example.com"}',
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


def site_of(folder, code):
    return Site(code=code, hiera_config=folder / "hiera.yaml", environment_folder=folder)


def look_up(folder, key, **flags):
    with Session(folder) as session:
        return session.lookup(key, facts=folder / "facts.json", **flags)[0].data


def test_credentials_and_sensitive_values_stay_hidden(project, orch):
    options = {"token": TOKEN, "headers": {"Authorization": "Bearer b34r3r"}}
    options["mounts"] = {"secret": ["common"]}
    uri = "db://me:pa55word@db/common?api_key=k3y-k3y"
    folder = project({"lookup_key": "safe", "uri": uri, "options": options})
    flags = ["--project", folder, "--facts", folder / "facts.json", "--explain"]
    assert orch("lookup", "wrapped", *flags, code=0).stdout.splitlines() == [
        "wrapped (project, merge: first)",
        "  found    L0: db://me:[redacted]@db/common?api_key=[redacted]",
        "           tried wrapped with [redacted]",
        "           read [redacted]",
        "__ptype: Sensitive",
        "__pvalue: Sensitive [value redacted]",
    ]
    assert look_up(folder, "plain", explain=True)["value"] == "nothing to hide"
    with pytest.raises(InputError, match=r"safe\.rb:\d+: refused") as caught:
        look_up(folder, "broken")
    assert not [each for each in (TOKEN, "b34r3r", "pa55word", "k3y") if each in str(caught.value)]


def test_a_secret_stays_one_on_its_way_through_a_backend(project, tmp_path):
    file = tmp_path / "data/a.eyaml"
    folder = project(
        {"lookup_key": "eyaml_lookup_key", "path": "a.eyaml"},
        {"lookup_key": "safe", "options": {"file": str(file)}},
    )
    with Session(folder) as session:
        session.secret_createkeys()
        file.parent.mkdir()
        file.write_text(f"sealed: {session.secret_encrypt('xy')}")
        code = "notify { a: message => ['first', 'later', 'through'].map |$k| { lookup($k) } }"
    site = site_of(folder, code)
    message = site.compile("a", {}).resources[-1].parameters["message"]
    assert message[1:] == ["xy", "xy"]
    assert [each.shown for each in message[1:]] == ["[redacted]"] * 2


def test_what_a_backend_sets_up_on_loading_serves_every_host(project):
    site = site_of(project({"lookup_key": "safe"}), "notify { lookup('plain'): }")
    for host in "ab":
        assert site.compile(host, {}).resources[-1].title == "nothing to hide"


def test_only_a_backend_that_is_pure_leaves_a_catalog_to_be_shared(project, tmp_path):
    options = {"role": "%{facts.role}", "file": str(tmp_path / "facts.json")}
    own = {"lookup_key": "own", "options": options}

    def reads(level, key):
        site = site_of(project(level), f"$a = lookup('{key}', undef, undef, 1)")
        return site.result(facts={"role": "web", "kernel": "Linux"}).reads

    assert ("facts", "role") in reads(own, "role").paths
    assert reads(own, "outside") is None
    assert reads({"lookup_key": "safe"}, "absent") is None


@pytest.mark.parametrize("role", ["../db", "%2e%2e/db", "web,..", "%{lookup('other')}"])
@pytest.mark.parametrize(
    "place", [{"uri": "db://db/%{facts.role}"}, {"options": {"paths": ["%{facts.role}"]}}]
)
def test_a_fact_cannot_steer_a_backend_to_other_data(project, place, role):
    site = site_of(project({"lookup_key": "own", **place}), "lookup('role')")
    with pytest.raises(InputError, match=r"hiera\.yaml:\d+.*The value of %\{facts\.role\}"):
        site.compile("a", {"role": role})


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ({"lookup_key": "own"}, "must return data"),
        ({"lookup_key": "absent"}, "no function 'absent' for 'lookup_key'"),
        ({"data_hash": "jaml_data"}, "Did you mean 'yaml_data'"),
        ({"data_hash": "with_text"}, "must return a Hash"),
        ({"lookup_key": "yaml_data", "path": "a"}, "goes with 'data_hash'"),
        ({"data_hash": "yaml_data", "uri": "a:b"}, "needs one of path"),
        ({"data_hash": "hocon_data", "path": "a"}, "'data_hash: hocon_data' is not supported"),
        ({"hiera3_backend": "mongodb"}, "'hiera3_backend: mongodb' is not supported"),
        ({"lookup_key": "own", "options": {"uri": "a"}}, "'uri' cannot be an option"),
    ],
)
def test_a_faulty_level_is_named(project, level, expected):
    folder = project(level)
    (folder / "functions/with_text.pp").write_text("function with_text($a, $b) { 'text' }")
    with pytest.raises(InputError, match=rf"(?s)hiera\.yaml:\d+.*({expected})"):
        site_of(folder, "lookup('context')").compile("a", {})
