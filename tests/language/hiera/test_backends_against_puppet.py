"""Each expression is evaluated over backends/ by orch and by real Puppet."""

import json
from pathlib import Path

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from tests.compiling import Code
from tests.language.comparison import ORACLE, comparable, compile_with_puppet

PROJECT = Path(__file__).parent / "backends"
FACTS = ORACLE / "facts/debian12.json"
KEYS = "options merged second nothing raw text entries who secret rescued in_block absent"
KEYS += ' dug dug.a.2."b.c" tree.a tree.other line wrapped parsed own own_ruby unqualified'
KEYS += " pp_context pp_text pp_cache pp_shared pp_file pp_nested store::who store::module"
AGREED = [
    *(f"lookup('{key}', undef, undef, 'not found')" for key in KEYS.split()),
    "lookup('tree.a', Hash, 'deep')",
    "lookup('options', Hash, 'deep')",
    "['count1', 'count2', 'count1'].map |$key| { lookup($key) }",
    "['x', 'y'].map |$site| { lookup('merged') }",
    "lookup('text', {override => {plain => 'other'}})",
    "with(1) |$x| { include store 1 }",
]
REFUSED = {
    "lookup('broken')": r"hiera.yaml:3.*keys.rb:\d+: on purpose",
    "lookup('object')": "Object is not a value",
    "lookup('loop')": "Recursive lookup: loop -> loop",
    "lookup('pp_loop')": "Recursive lookup: pp_loop -> pp_loop",
    "lookup('pp_fail')": r"in_puppet.pp:\d+.*on purpose",
    "['a b#c d'].map |$site| { lookup('merged') }": "A URI cannot hold ' '",
}
CASES = [*AGREED, *REFUSED]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backends")
    manifests = [folder / f"{index}.pp" for index in range(len(CASES))]
    for manifest, expression in zip(manifests, CASES, strict=True):
        manifest.write_text(f"$site = top\nnotify {{ 'v': message => [{expression}] }}")
    compile_with_puppet(manifests, FACTS, [PROJECT / "modules"], folder, PROJECT / "hiera.yaml")
    return folder


@pytest.fixture(scope="module")
def compile_case(folder):
    """One codebase, and so one Ruby, serves all cases, as it serves all hosts."""
    manifest = folder / "all.pp"
    branches = (f"{index}: {{ [{each}] }}" for index, each in enumerate(CASES))
    choice = f"case $case {{ {' '.join(branches)} }}"
    manifest.write_text(f"$site = top\n$v = {choice}\nnotify {{ 'v': message => $v }}")
    code = Code(
        manifest=manifest,
        modulepath=[PROJECT / "modules"],
        hiera_config=PROJECT / "hiera.yaml",
        environment_folder=PROJECT,
    )
    facts = json.loads(FACTS.read_text())
    return lambda each: code.compile(
        facts["networking"]["fqdn"], facts, {"case": CASES.index(each)}
    )


@pytest.mark.parametrize("expression", AGREED)
def test_gives_puppets_value(expression, folder, compile_case):
    refusal = folder / f"{CASES.index(expression)}.error.json"
    assert not refusal.exists(), refusal.read_text()
    expected = json.loads((folder / f"{CASES.index(expression)}.json").read_text())
    actual = catalog_to_data(compile_case(expression), reveal_sensitive=True)
    assert comparable(actual) == comparable(expected)


@pytest.mark.parametrize("expression", REFUSED)
def test_refuses_what_puppet_refuses(expression, folder, compile_case):
    assert (folder / f"{CASES.index(expression)}.error.json").exists()
    with pytest.raises(InputError, match=REFUSED[expression]):
        compile_case(expression)
