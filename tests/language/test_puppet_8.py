"""The snippets, catalogs and sites once more, against the Puppet 8 of Debian 13."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from orchestrator.language.host.built_ins import Server
from orchestrator.language.version import version_facts
from tests.compiling import Code, Site
from tests.lab.parts import call
from tests.language.comparison import comparable, compile_with_puppet
from tests.language.test_catalogs import CASES, FACTS, HERE
from tests.language.test_sites import SITES
from tests.language.test_snippets import COMPILED, REFUSED

PUPPET_8 = Server(major_version=8)
NEW_IN_8 = [
    "notify { 'v': message => String(max(SemVer('1.10.0'), SemVer('1.9.0'))) }",
    "notify { 'v': message => Sensitive('a,b').split(',').unwrap }",
    "$key = a notify { 'v': message => {a => 1, $key => 2} }",
    "notify { 'v': message => {a => 1, 'a' => 2} }",
    "notify { 'v': message => '1' + 1 }",
    "notify { 'v': message => $nothing }",
    "notify { 'v': message => inline_template('<%= scope[\"nothing\"] %>') }",
    "notify { 'v': message => [inline_template('<%= @nothing %>'), getvar(nothing), $facts[no]] }",
]
SNIPPETS = COMPILED | REFUSED | {f"new_{number}": code for number, code in enumerate(NEW_IN_8)}
# Where only Puppet 8 refuses; docs/puppet-differences.md lists these. The last two are Ruby facts.
ORCH_IS_LAXER = (
    *("Call, deprecation. ", "each_with_index", "IDTokenEncryptedResponseAlg"),
    *("staging_http_get", "redis_server_version"),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, trixie_image, puppet_modules):
    """Each snippet as a manifest, and in `out` and `sites` what Puppet 8 made of each case."""
    folder = tmp_path_factory.mktemp("puppet8")
    library, modules = folder / "library", folder / "modules"
    for each in (library, modules):
        each.mkdir()
    # A copy, since Ruby would load a linked file twice, and alone, without that Debian's RubyGems.
    call("cp", "-r", *(trixie_image / "usr/lib/ruby/vendor_ruby").glob("puppet*"), library)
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


def agree(make_code, folder, result, modulepath=""):
    facts = json.loads((folder / "facts.json").read_text())
    refusal = result.with_suffix(".error.json")
    try:
        catalog = make_code().compile(facts["networking"]["fqdn"], facts)
    except InputError as error:
        assert refusal.exists(), error
        return
    if refusal.exists():
        assert any(each in refusal.read_text() for each in ORCH_IS_LAXER), refusal.read_text()
        return
    expected = json.loads(result.read_text().replace("$MODULEPATH", str(modulepath)))
    assert comparable(catalog_to_data(catalog, reveal_sensitive=True)) == comparable(expected)


@pytest.mark.parametrize("name", [*SNIPPETS, *(case.stem for case in CASES)])
def test_the_language(name, folder):
    manifest = folder / f"{name}.pp" if name in SNIPPETS else HERE / f"catalogs/{name}.pp"
    code = partial(Code, manifest=manifest, modulepath=[HERE / "modules"], server=PUPPET_8)
    agree(code, folder, folder / f"out/{name}.json")


@pytest.mark.parametrize("site", SITES, ids=lambda path: path.stem)
def test_module_sites(site, folder, puppet_modules):
    code = partial(Site, manifest=site, modulepath=[puppet_modules], server=PUPPET_8)
    agree(code, folder, folder / f"sites/{site.stem}.json", puppet_modules)
