"""Each expression is evaluated over project/ by orch and by real Puppet."""

import json
from pathlib import Path

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from tests.compiling import Code
from tests.language.comparison import ORACLE, comparable, compile_with_puppet

PROJECT = Path(__file__).parent / "project"
FACTS = ORACLE / "facts/debian12.json"
KEYS = "list merged_by_pattern secret wrapped port nothing scalars comma keys inherits twice"
KEYS += ' interpolated scalars.0 keys.1 keys."a.b" app::users app::users.root.uid app::fallback'
AGREED = [
    *(f"lookup('{key}')" for key in KEYS.split()),
    "lookup('list', Array, 'unique')",
    "lookup('four::list', Array, 'unique')",
    "[lookup('by_function::kernel'), lookup('by_default::port')]",
    "lookup('twice', Any, 'unique')",
    "lookup('twice', Any, 'hash')",
    "lookup('merged_by_pattern', Any, 'first')",
    "lookup('map', Hash, 'hash')",
    "lookup('map', Hash, 'deep')",
    "lookup('map', Hash, {strategy => deep, knockout_prefix => '--'})",
    "lookup('map', Hash, {strategy => deep, merge_hash_arrays => true})",
    "lookup('sortable', Array, {strategy => deep, sort_merged_arrays => true})",
    "lookup(['absent', 'twice'])",
    "lookup('nothing', undef, undef, 'default')",
    "lookup('unqualified', undef, undef, undef)",
    "lookup('lookup_options', {default_value => 1})",
    "lookup('scalars.99') |$key| { $key }",
    "lookup({name => absent, default_values_hash => {absent => 1}, default_value => 2})",
    "lookup('interpolated', {override => {base => 1, osfamily => 'Other'}})",
    "[hiera('list'), hiera_array('list'), hiera_hash('map'), hiera('absent', 1)]",
    "hiera('app::port')",
    "hiera('absent') |$key| { $key }",
    "with(1) |$x| { hiera_include('classes') 1 }",
    "with(1) |$x| { class { 'app': port => 1, undeffed => undef } 1 }",
    "[[web], [db]].map |$roles| { lookup('list') }",
]
REFUSED = [
    *(f"lookup('{key}')" for key in ["absent", "loop", "half_alias", "unknown_function"]),
    *(f"lookup('{key}', undef, undef, 1)" for key in ["twice.a", "a..b"]),
    "lookup('twice', Integer)",
    "lookup('absent', Integer, undef, 'text')",
    "lookup('list', Any, 'hash')",
    "lookup('map', Any, 'unique')",
    "lookup('map', Any, 'sideways')",
    "lookup('map', {merge => {strategy => deep, nope => 1}})",
    "lookup('map', {nope => 1})",
]
CASES = AGREED + REFUSED


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hiera")
    manifests = [folder / f"{index}.pp" for index in range(len(CASES))]
    for manifest, expression in zip(manifests, CASES, strict=True):
        manifest.write_text(
            f"$roles = [web, db]\n$value = {expression}\nnotify {{ 'v': message => [$value] }}"
        )
    compile_with_puppet(manifests, FACTS, [PROJECT / "modules"], folder, PROJECT / "hiera.yaml")
    return folder


def compile_case(manifest):
    facts = json.loads(FACTS.read_text())
    environment = Code(
        manifest=manifest,
        modulepath=[PROJECT / "modules"],
        hiera_config=PROJECT / "hiera.yaml",
    )
    return environment.compile(facts["networking"]["fqdn"], facts)


@pytest.mark.parametrize("expression", AGREED)
def test_gives_puppets_value(expression, folder):
    case = folder / f"{CASES.index(expression)}.pp"
    refusal = case.with_suffix(".error.json")
    assert not refusal.exists(), refusal.read_text()
    expected = json.loads(case.with_suffix(".json").read_text())
    actual = catalog_to_data(compile_case(case), reveal_sensitive=True)
    assert comparable(actual) == comparable(expected)
    # The order of a hash's keys decides the order of resources and of lines in templates.
    values = [
        json.dumps([r["parameters"] for r in catalog["resources"] if r["type"] == "Notify"])
        for catalog in (actual, expected)
    ]
    assert values[0] == values[1]


@pytest.mark.parametrize("expression", REFUSED)
def test_refuses_what_puppet_refuses(expression, folder):
    case = folder / f"{CASES.index(expression)}.pp"
    assert case.with_suffix(".error.json").exists()
    with pytest.raises(InputError) as caught:
        compile_case(case)
    assert caught.value.position.line
