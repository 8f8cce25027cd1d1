"""Compiles each manifest in catalogs/ with orch and with real Puppet, and compares the results.

To add a case, add a .pp file. One whose name starts with `fail_` must be refused by both.
"""

import json
from pathlib import Path

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from tests.compiling import Code
from tests.language.comparison import comparable, compile_with_puppet

HERE = Path(__file__).parent
CASES = sorted((HERE / "catalogs").glob("*.pp"))
FACTS = HERE / "oracle/facts/debian12.json"


@pytest.fixture(scope="module")
def puppet_results(tmp_path_factory, puppet_modules):
    results, modules = tmp_path_factory.mktemp("puppet"), tmp_path_factory.mktemp("modules")
    (modules / "stdlib").symlink_to(puppet_modules / "stdlib")
    compile_with_puppet(CASES, FACTS, [HERE / "modules", modules], results)
    return results


def compile_case(case):
    facts = json.loads(FACTS.read_text())
    environment = Code(manifest=case, modulepath=[HERE / "modules"])
    return environment.compile(facts["networking"]["fqdn"], facts)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_agrees_with_puppet(case, puppet_results):
    refusal = puppet_results / f"{case.stem}.error.json"
    if case.stem.startswith("fail_"):
        assert refusal.exists(), "Puppet compiles this"
        with pytest.raises(InputError) as caught:
            compile_case(case)
        assert caught.value.position.line
    else:
        assert not refusal.exists(), refusal.read_text()
        expected = json.loads((puppet_results / f"{case.stem}.json").read_text())
        actual = catalog_to_data(compile_case(case), reveal_sensitive=True)
        assert comparable(actual) == comparable(expected)
