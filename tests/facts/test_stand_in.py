"""The invented host for which `orch validate` compiles when it is given no facts."""

import pytest

from orchestrator.facts.saved import STAND_IN_FACTS
from tests.compiling import Site


@pytest.mark.parametrize(
    "read",
    [
        "$facts['processors']['models'][0]",
        "$facts['memory']['system']['available']",
        "$facts['networking']['interfaces'][$facts['networking']['primary']]['ip']",
        "$facts['mountpoints']['/']['filesystem']",
        "$facts['dmi']['product']['name']",
        "$facts['system_uptime']['days']",
        "$facts['macaddress']",
    ],
)
def test_it_has_what_every_host_has(read):
    catalog = Site(code=f"notify {{ 'a': message => {read} }}").compile("host", STAND_IN_FACTS)
    assert catalog.resources[-1].parameters["message"]
