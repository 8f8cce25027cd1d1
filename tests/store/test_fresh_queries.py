"""Queries in a fleet's first run, when the store knows no host yet."""

import json
import re

import pytest

from orchestrator import Session
from tests.lab import require

LINUX = 'inventory[certname] { facts.kernel = "Linux" and certname ~ "web" }'
WEB = 'resources[certname] { type = "Class" and title = "Web" }'
SITE = """
class web { @@notify { "from ${clientcert}": } }
node /^web/ { include web }
node lb { $rows = puppetdb_query('%s')  %s }
"""
LIST = "$rows.each |$row| { notify { $row['certname']: } }"
DOWN = {"name": "web2", "uri": "ssh://127.0.0.1:1", "config": {"transport": "ssh"}}


@pytest.fixture
def run(orch, monkeypatch):
    monkeypatch.setenv("HOME", str(orch.home))
    monkeypatch.setenv("ORCH_HISTORY", str(orch.home / "store"))

    def run(query, use=LIST, hosts=("lb", "web1", "web2"), **flags):
        if hosts:
            inventory = {"targets": hosts, "config": {"transport": "local"}}
            orch.write("inventory.yaml", json.dumps(inventory))
        orch.write("site.pp", SITE % (query, use))
        with Session(orch.project) as session:
            lb = session.run(**{"targets": "all"} | flags)[0]
        if lb.error:
            assert (lb.error.kind, lb.may_have_changed) == ("orch/missing-input", False), lb.error
            return lb.error.message
        return sorted(it["resource"][len("Notify[") : -1] for it in lb.resources)

    return run


@pytest.mark.parametrize(
    ("query", "flags"),
    [(LINUX, {"canary": 1}), (WEB, {"concurrency": 1, "compile_concurrency": 1})],
)
def test_the_first_run_answers_from_its_own_hosts(run, query, flags):
    assert run(query, **flags) == ["web1", "web2"]


def test_code_that_needs_a_row_and_collects_gets_both(run):
    use = "notify { $rows[1]['certname']: } Notify <<| |>>"
    assert run(WEB, use, noop=True) == ["from web1", "from web2", "web2"]


def test_hosts_that_only_the_command_line_names_are_nodes(run):
    assert run(LINUX, hosts=(), targets="lb,web1", transport="local") == ["web1"]


@pytest.mark.parametrize("query", [LINUX, pytest.param(WEB, marks=pytest.mark.slow)])
def test_a_host_that_cannot_tell_still_stops_the_query(run, query):
    assert re.search(
        r"the store has no .*(web2|web\[1-2])", run(query, targets="lb,web1", noop=True)
    )
    assert "This run tried web2: " in run(query, hosts=["lb", "web1", DOWN])


def test_catalogs_that_overturn_their_own_answer_stop(run):
    assert "do not settle" in run(WEB, "if $rows.empty { include web }", hosts=["lb"])


def test_a_plans_block_answers_from_its_hosts(run, orch):
    orch.write("inventory.yaml", "{targets: [lb, web1], config: {transport: local}}")
    orch.write("bolt-project.yaml", "name: p")
    block = f"$rows = puppetdb_query('{LINUX}') {LIST}"
    orch.write(
        "plans/init.pp",
        f"plan p() {{ return apply(all) {{ {block} }}.first.report['resource_statuses'].keys }}",
    )
    with Session(orch.project) as session:
        assert session.plan("p", noop=True).value == ["Notify[web1]"]


@pytest.mark.slow
def test_a_ruby_fact_that_the_query_names_is_resolved(run, orch):
    require("puppet")
    orch.write("modules/m/lib/facter/tier.rb", "Facter.add(:tier) { setcode { 'gold' } }")
    query = 'inventory[certname] { facts.tier = "gold" }'
    assert run(query, hosts=["lb", "web1"]) == ["lb", "web1"]
