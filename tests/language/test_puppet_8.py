"""The snippets, catalogs and sites once more, against the Puppet 8 of Debian 13."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from orchestrator.language.host.built_ins import Server
from orchestrator.language.version import version_facts
from tests.compiling import Code, Site
from tests.language.comparison import comparable, compile_with_puppet
from tests.language.test_catalogs import CASES, FACTS, HERE
from tests.language.test_sites import SITES
from tests.language.test_snippets import COMPILED, REFUSED

PUPPET_8 = Server(major_version=8)
SNIPPETS = COMPILED | REFUSED


@pytest.fixture(scope="module")
def folder(tmp_path_factory, trixie_image, puppet_modules):
    """Each snippet as a manifest, and in `out` and `sites` what Puppet 8 made of each case."""
    folder = tmp_path_factory.mktemp("puppet8")
    library, modules = folder / "library", folder / "modules"
    for each in (library, modules):
        each.mkdir()
    for name in ("puppet", "puppet.rb", "puppet_x.rb"):
        (library / name).symlink_to(trixie_image / "usr/lib/ruby/vendor_ruby" / name)
    (modules / "stdlib").symlink_to(puppet_modules / "stdlib")
    facts = folder / "facts.json"
    facts.write_text(json.dumps(json.loads(FACTS.read_text()) | version_facts(8)))
    for name, code in SNIPPETS.items():
        (folder / f"{name}.pp").write_text(code)
    batches = (
        (
            [*sorted(folder.glob("*.pp")), *CASES],
            facts,
            [HERE / "modules", modules],
            folder / "out",
        ),
        (SITES, facts, [puppet_modules], folder / "sites"),
    )
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda batch: compile_with_puppet(*batch, library=library), batches))
    return folder


def agree(code, folder, result, modulepath=""):
    facts = json.loads((folder / "facts.json").read_text())
    refusal = result.with_suffix(".error.json")
    try:
        catalog = code.compile(facts["networking"]["fqdn"], facts)
    except InputError as error:
        assert refusal.exists(), error
        return
    assert not refusal.exists(), refusal.read_text()
    expected = json.loads(result.read_text().replace("$MODULEPATH", str(modulepath)))
    assert comparable(catalog_to_data(catalog, reveal_sensitive=True)) == comparable(expected)


@pytest.mark.parametrize("name", [*SNIPPETS, *(case.stem for case in CASES)])
def test_the_language(name, folder):
    manifest = folder / f"{name}.pp" if name in SNIPPETS else HERE / f"catalogs/{name}.pp"
    code = Code(manifest=manifest, modulepath=[HERE / "modules"], server=PUPPET_8)
    agree(code, folder, folder / f"out/{name}.json")


@pytest.mark.parametrize("site", SITES, ids=lambda path: path.stem)
def test_module_sites(site, folder, puppet_modules):
    code = Site(manifest=site, modulepath=[puppet_modules], server=PUPPET_8)
    agree(code, folder, folder / f"sites/{site.stem}.json", puppet_modules)
