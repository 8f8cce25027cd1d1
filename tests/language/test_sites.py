"""Compiles each site in sites/ over public modules, with orch and with real Puppet.

To add a site, add a .pp file, and its modules to tests/lab/cache.py.
"""

import functools
import json
from pathlib import Path

import pytest

from orchestrator.errors import InputError
from orchestrator.language.catalog_json import catalog_to_data
from tests.compiling import Site
from tests.language.comparison import ORACLE, comparable, compile_with_puppet

SITES = sorted(Path(__file__).with_name("sites").glob("*.pp"))
FACTS = {system: ORACLE / f"facts/{system}.json" for system in ("debian12", "rocky9")}
# These modules do not support the system, so both compilers must refuse.
REFUSED = {("apt_keys", "rocky9"), ("logrotate", "rocky9"), ("redis", "rocky9")}


@pytest.fixture(scope="module")
def puppet_results(tmp_path_factory, puppet_modules):
    """Gives the folder of Puppet's catalogs for a system."""
    results = tmp_path_factory.mktemp("puppet")

    @functools.cache
    def compiled_for(system):
        compile_with_puppet(SITES, FACTS[system], [puppet_modules], results / system)
        return results / system

    return compiled_for


@pytest.fixture(scope="module", params=SITES, ids=lambda path: path.stem)
def named_site(request, puppet_modules):
    """Serves both systems in turn, as one site serves all the targets of a run."""
    return request.param.stem, Site(
        manifest=request.param,
        code=None,
        modulepath=[puppet_modules],
        project_module=None,
        hiera_config=None,
    )


@pytest.mark.parametrize("system", ["debian12", pytest.param("rocky9", marks=pytest.mark.slow)])
def test_agrees_with_puppet_and_is_valid(named_site, system, puppet_results, puppet_modules):
    name, site = named_site
    facts = json.loads(FACTS[system].read_text())
    refusal = puppet_results(system) / f"{name}.error.json"
    if (name, system) in REFUSED:
        assert refusal.exists(), "Puppet compiles this"
        with pytest.raises(InputError):
            site.compile(facts["fqdn"], facts)
        return
    assert not refusal.exists(), refusal.read_text()
    expected = (puppet_results(system) / f"{name}.json").read_text()
    expected = json.loads(expected.replace("$MODULEPATH", str(puppet_modules)))

    catalog = site.compile(facts["fqdn"], facts)

    assert comparable(catalog_to_data(catalog, reveal_sensitive=True)) == comparable(expected)
    result = site.result(facts["fqdn"], facts)
    assert bool(result.steps.steps) == bool(result.resource_count)
