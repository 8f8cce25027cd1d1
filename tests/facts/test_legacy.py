import pytest

from orchestrator.facts.legacy import with_legacy_facts


def test_both_spellings_of_the_major_release_are_given_and_nothing_is_overridden():
    facts = {"os": {"family": "RedHat", "release": {"major": "9"}}, "osfamily": "Mine"}
    assert with_legacy_facts(facts) == {
        **facts,
        "operatingsystemmajrelease": "9",
        "operatingsystemmajorrelease": "9",
    }


@pytest.mark.parametrize("junk", [None, 3, "text", [[]], {"interfaces": [1], "system": "x"}])
def test_malformed_facts_yield_nothing(junk):
    facts = dict.fromkeys(["os", "networking", "memory", "processors", "ssh", "dmi"], junk)
    assert with_legacy_facts(facts) == facts
