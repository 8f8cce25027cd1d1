"""The command's input and output."""

import select
import socket

import pytest

from orchestrator.cli.output.upgrade_report import table
from orchestrator.fleet.result import Failure, Outcome, Result
from orchestrator.inventory.target import Target


@pytest.fixture
def refused(orch):
    """Run against a listener, and give the error of a call that never connected to it."""

    def run(*arguments, variables="{}"):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            uri = f"ssh://127.0.0.1:{listener.getsockname()[1]}"
            orch.write(
                "inventory.yaml",
                f"targets:\n- {{name: a, uri: '{uri}'}}\n"
                f"- {{name: b, uri: '{uri}', vars: {variables}}}\n",
            )
            done = orch("upgrade-agent", "-t", "all", *arguments, code=2)
            assert not select.select([listener], [], [], 0)[0]
        return done.stderr

    return run


@pytest.mark.parametrize(
    "option",
    [
        "puppet_Agent_environment=test",
        '"PUPPET_AGENT_"ENVIRONMENT=""',
        "A=1 PUPPET_AGENT_ENV^IRONMENT=test",
    ],
)
def test_the_environment_property_is_refused(refused, option):
    assert "must not hold PUPPET_AGENT_ENVIRONMENT" in refused("--install-option", option)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ("{upgrade_install_options: {puppet_agent_environment: x}}", "PUPPET_AGENT_ENVIRONMENT"),
        ("{upgrade_version: 8.10}", "cannot tell 8.10 from 8.1"),
        ("{upgrade_verison: '8'}", "Did you mean 'upgrade_version'"),
        ("{upgrade_gpg_check: 'no'}", "true or false"),
    ],
)
def test_one_targets_bad_variable_stops_all(refused, variables, cause):
    error = refused(variables=variables)
    assert cause in error
    assert " of b " in error
    assert "inventory.yaml:3:" in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--agent openvx", "Did you mean 'openvox'"),
        ("--version 8;id", "a version such as"),
        ("--repo-url http://127.0.0.1/r", "needs the key"),
        ("--repo-url http://me:hunter22@127.0.0.1/r", "ORCH_REPO_PASSWORD"),
        ("--gpg-key inventory.yaml", "not an OpenPGP public key"),
        (f"--msi inventory.yaml --sha256 {'0' * 64}", "its SHA-256 is"),
        ("--install-option PUPPET_AGENT_ACCOUNT_PASSWORD=hunter22", "ORCH_ACCOUNT_PASSWORD"),
    ],
)
def test_bad_flags_are_refused(refused, arguments, cause):
    error = refused(*arguments.split())
    assert cause in error
    assert "hunter22" not in error


def test_the_table_folds_alike_targets():
    waiting = Failure(Outcome.NOT_STARTED, "orch/not-started", "")
    value = {
        "before": {"name": "puppet-agent", "version": "7.34.0"},
        "after": {"name": "openvox-agent", "version": "8.19.0"},
        "outcome": "upgraded",
    }
    results = [
        Result(Target(name, "ssh", None), "upgrade-agent", None, *rest)
        for name, *rest in (("web1", value), ("web2", value), ("db", {}, waiting))
    ]
    assert [line.text for line in table(results, noop=False, fold=True)][1:] == [
        "TARGET    BEFORE               AFTER                 OUTCOME",
        "web[1-2]  puppet-agent 7.34.0  openvox-agent 8.19.0  upgraded",
        "db        -                    -                     not started",
    ]
