"""`--shard I/N`."""

import pytest

from orchestrator.errors import InputError
from orchestrator.inventory.shard import Shard

PLAN = """
parameters: {targets: {type: TargetSpec}}
steps: [{command: 'touch started', targets: localhost}]
return: $targets
"""


@pytest.fixture(autouse=True)
def project(orch):
    """Of three shards, the first is empty, the second holds a and d, and the third b."""
    orch.write("bolt-project.yaml", "name: site\n")
    orch.write(
        "inventory.yaml", "{targets: [{name: a, alias: z}, b, d], config: {transport: local}}"
    )
    orch.write("plans/init.yaml", PLAN)


def test_shards_are_disjoint_complete_and_near_even():
    names = [f"web{number}.example.com" for number in range(0, 16000, 4)]
    shards = [[name for name in names if Shard(number, 4).holds(name)] for number in (1, 2, 3, 4)]
    assert sorted(name for shard in shards for name in shard) == sorted(names)
    assert all(900 < len(shard) < 1100 for shard in shards)


def test_the_formula_is_the_documented_one():
    # The SHA-256 of "abc" ends in 15ad.
    assert Shard(0x15AD + 1, 0x10000).holds("abc")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0/4", "count from 1 to 4"),
        ("5/4", "count from 1 to 4"),
        ("1/0", "no shards"),
        *((text, "is not I/N") for text in ("", "2", "/4", "-1/4", "1/2/3", "1.5/4")),
    ],
)
def test_shards_that_do_not_exist_are_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        Shard.parse(text)


def test_a_shard_depends_on_neither_order_nor_company_nor_alias(orch):
    assert orch("inventory", "show", "--shard", "2/3", code=0).stdout.split() == ["a", "d"]
    outcome = orch("command", "true", "-t", "b,z", "--shard", "2/3", "--format=json", code=0)
    assert list(outcome.items) == ["a"]


def test_a_rerun_is_split_too(orch):
    orch("command", "false", "-t", "all", code=1)
    outcome = orch("command", "true", "--rerun=failure", "--shard=2/3", "--format=json", code=0)
    assert list(outcome.items) == ["a", "d"]


@pytest.mark.parametrize(
    "words",
    [
        ["command", "false", "--canary=1", "--batch-size=50%"],
        ["run", "-e", "fail('no')", "--detailed-exitcodes"],
        ["upgrade-agent", "--agent=puppet", "--version=8.1.0"],
    ],
    ids=lambda words: words[0],
)
def test_an_empty_shard_succeeds_and_says_so(orch, words):
    outcome = orch(*words, "-t", "a,d", "--shard", "1/3", code=0)
    assert "Shard 1/3 is empty" in outcome.stderr
    assert "0 targets" in outcome.stdout


def test_a_rerun_does_not_reach_past_an_empty_shard(orch):
    orch("command", "false", "-t", "a", code=1)
    assert orch("command", "true", "-t", "a", "--shard=1/3", "--format=json", code=0).items == {}
    assert "selects no target" in orch("command", "true", "--rerun=failure", code=2).stderr


def test_a_plan_gets_its_shard_and_does_not_start_on_an_empty_one(orch):
    orch("plan", "run", "site", "-t", "a", "--shard=1/3", code=0)
    assert not (orch.project / "started").exists()
    assert orch("plan", "run", "site", "-t", "all", "--shard=2/3", "--format=json").json == "a,d"
    assert (orch.project / "started").exists()


def test_a_plan_that_every_shard_would_run_whole_is_refused(orch):
    refused = orch("plan", "run", "site", "targets=all", "--shard=2/3", code=2)
    assert "splits only what --targets" in refused.stderr
    orch.write("plans/init.yaml", "steps: []")
    assert "cannot split site" in orch("plan", "run", "site", "-t", "all", "--shard=2/3").stderr
