import json

from orchestrator import Results
from orchestrator.cli.output.results import block, folded_blocks, json_document
from orchestrator.fleet.failures import explain
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from transports.errors import UnreachableError
from transports.options import SshOptions


def result(name, host, error=None, **fields):
    target = Target(name, "ssh", SshOptions(host=host))
    return Result(target, "test", None, {"known": 1}, error and explain(error), **fields)


def texts(lines):
    return [line.text for line in lines]


def test_errors_fold_only_where_the_host_is_all_that_differs():
    results = [
        result("a1", "10.0.0.1", UnreachableError("10.0.0.1:22 via 10.0.0.10: closed.")),
        result("a2", "10.0.0.2", UnreachableError("10.0.0.2:2222 via 10.0.0.10: closed.")),
        result("a3", "10.0.0.3", UnreachableError("10.0.0.3:22: no route")),
    ]
    assert texts(folded_blocks(results, lambda _: [])) == [
        "a[1-2] (2): unreachable",
        "  <host>:<port> via 10.0.0.10: closed.",
        "  Nothing was changed.",
        "a3: unreachable",
        "  10.0.0.3:22: no route",
        "  Nothing was changed.",
    ]


def test_a_bug_in_an_action_says_that_changes_may_have_been_made():
    lines = block(result("a", "a", KeyError("x"), may_have_changed=True), lambda _: [])
    assert texts(lines)[1:] == [
        "  Internal error in orch: KeyError: 'x'",
        "  Changes may have been made.",
    ]


def test_a_bug_in_describing_a_result_does_not_lose_it():
    lines = texts(block(result("a", "a"), lambda result: result.value["missing"]))
    assert lines[:2] == ["a: succeeded", '  {"known": 1}']
    assert "Internal error" in lines[2]


def test_long_output_becomes_json_in_small_pieces():
    long, short = result("a", "a"), result("b", "b")
    long.value.update(stdout='\0"😀' * 500_000, empty={}, numbered={1: "one"})
    pieces = list(json_document(Results([long, short])))
    assert "".join(pieces).split("\n")[1] == json.dumps(long.to_json()) + ","
    assert len(json.loads("".join(pieces))["items"]) == 2
    assert max(map(len, pieces)) < sum(map(len, pieces)) / 4
