"""Compares orch with real Puppet on many small programs, each compiled on its own.

The programs in a file of snippets/ are separated by empty lines. One that is refused ends with a
comment that holds orch's reason, which is also Puppet's, in other words.
"""

import json

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from tests.language.comparison import comparable, compile_with_puppet
from tests.language.test_catalogs import FACTS, HERE, compile_case


def snippets(kind):
    programs = (HERE / f"snippets/{kind}.pp").read_text().strip().split("\n\n")
    return {f"{kind}_{number}": f"{code}\n" for number, code in enumerate(programs, 1)}


COMPILED, REFUSED = snippets("compiled"), snippets("refused")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, puppet_modules):
    """Each snippet as a manifest, beside what Puppet made of it."""
    folder, modules = tmp_path_factory.mktemp("snippets"), tmp_path_factory.mktemp("modules")
    (modules / "stdlib").symlink_to(puppet_modules / "stdlib")
    for name, code in (COMPILED | REFUSED).items():
        (folder / f"{name}.pp").write_text(code)
    compile_with_puppet(sorted(folder.glob("*.pp")), FACTS, [modules], folder)
    return folder


@pytest.mark.parametrize("name", COMPILED)
def test_both_give_the_same_catalog(name, folder):
    expected = json.loads((folder / f"{name}.json").read_text())
    actual = catalog_to_data(compile_case(folder / f"{name}.pp"), reveal_sensitive=True)
    assert comparable(actual) == comparable(expected), COMPILED[name]


@pytest.mark.parametrize("name", REFUSED)
def test_both_refuse(name, folder):
    assert (folder / f"{name}.error.json").exists(), REFUSED[name]
    with pytest.raises(InputError) as caught:
        compile_case(folder / f"{name}.pp")
    assert REFUSED[name].rpartition("\n# ")[2].strip() in caught.value.message
    assert caught.value.position.line
