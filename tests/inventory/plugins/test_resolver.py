import json
import os

import pytest

from orchestrator.errors import InputError
from orchestrator.inventory.listing import describe_targets
from orchestrator.inventory.loading import list_names, load_inventory
from orchestrator.project.settings import find_project


class Operator:
    """Answers each prompt with its own message, and remembers what was asked."""

    def __init__(self):
        self.asked = []

    def ask(self, message):
        self.asked.append(message)
        return f"typed-{message}"


@pytest.fixture
def operator():
    return Operator()


@pytest.fixture
def load(write, operator):
    def load(text, flags=None):
        write("inventory.yaml", text)
        return load_inventory(find_project(), None, flags, operator)

    return load


PROMPTS = """
config:
  ssh: {password: &shared {_plugin: prompt, message: ssh}, sudo-password: *shared}
  winrm: {password: {_plugin: prompt, message: winrm}}
targets:
  - a
  - b
  - {uri: own, config: {ssh: {password: x, sudo-password: y}}}
groups:
  - {name: db, targets: [db1], vars: {keys: [plain, {_plugin: prompt, message: db}]}}
"""


@pytest.mark.parametrize(
    ("selector", "asked"), [("own", []), ("a,b", ["ssh"]), ("all", ["ssh", "db"])]
)
def test_a_reference_is_resolved_once_and_only_if_needed(load, operator, selector, asked):
    load(PROMPTS).select([selector])
    assert operator.asked == asked


def test_listing_names_asks_nothing_and_detail_hides_answers(load, operator, monkeypatch):
    monkeypatch.setenv("LOGIN", "deploy")
    inventory = load(PROMPTS.replace("ssh: {", "ssh: {user: {_plugin: env_var, var: LOGIN}, ", 1))
    members = inventory.members(["db1"], ())
    assert describe_targets(inventory, members, detail=False) == (["db1"], [])
    assert operator.asked == []

    (shown,), _ = describe_targets(inventory, members, detail=True)
    assert shown["vars"] == {"keys": ["plain", "[hidden]"]}
    assert (shown["config"]["ssh"]["user"], shown["config"]["ssh"]["host"]) == ("[hidden]", "db1")
    (target,) = inventory.select(["db1"]).targets
    assert (target.options.user, target.vars) == ("deploy", {"keys": ["plain", "typed-db"]})


def test_references_nest_and_lists_are_spliced(load, write, operator, monkeypatch):
    monkeypatch.setenv("FILE", "more.yaml")
    monkeypatch.setenv("HOSTS", '["b", {"name": "c", "uri": "c.example.com"}]')
    write("more.yaml", "[{name: db, targets: [d], vars: {x: {_plugin: prompt, message: x}}}]")
    inventory = load("""
        targets:
          - a
          - {_plugin: env_var, var: HOSTS, json: true}
          - {_plugin: env_var, var: UNSET, optional: true}
          - {name: {_plugin: env_var, var: UNSET, default: e}, uri: e.example.com, alias: [last]}
        groups: [{_plugin: yaml, filepath: {_plugin: env_var, var: FILE}}]
        """)
    assert list(inventory.tree.members) == ["a", "b", "c", "e", "d"]
    assert operator.asked == []
    assert inventory.select(["db"]).targets[0].vars == {"x": "typed-x"}
    assert list_names(find_project()) == ["a", "all", "b", "c", "d", "db", "e", "last"]


def test_the_whole_file_and_the_defaults_can_be_references(load, write, operator):
    write("real.yaml", "targets: [a]")
    write("login.yaml", "ssh: {user: deploy, password: {_plugin: prompt, message: p}}")
    write(
        "~/.puppetlabs/etc/bolt/bolt-defaults.yaml",
        "inventory-config: {_plugin: yaml, filepath: login.yaml}",
    )
    text = "{_plugin: yaml, filepath: real.yaml}"
    options = load(text, {"password": "flag"}).select(["a"]).targets[0].options
    assert (options.user, options.password, operator.asked) == ("deploy", "flag", [])
    assert load(text).select(["a"]).targets[0].options.password == "typed-p"


def test_a_cache_is_reported(load):
    inventory = load("targets: [{_plugin: prompt, message: a, _cache: {ttl: 5}}]")
    assert "'_cache' is ignored" in inventory.select(["all"]).warnings[0]


def test_settings_that_need_their_own_plugin_are_refused(load, write):
    write("bolt-project.yaml", "plugins: {prompt: {message: {_plugin: prompt}}}")
    with pytest.raises(InputError, match=r"bolt-project.yaml:1.*need that plugin"):
        load("targets: [{_plugin: prompt}]")


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("{_plugin: env_var, var: UNSET}", "UNSET, which is not set"),
        ("{_plugin: env_var, var: PATH, json: true}", "no valid JSON"),
        ("{_plugin: env_var, vra: X}", "has no key 'vra'"),
        ("{_plugin: env_var, var: 5}", "needs text as 'var'"),
        ("{_plugin: env_var, var: UNSET, default: 5}", "must be text, but is a number"),
        ("{_plugin: envvar}", "Did you mean 'env_var'"),
        ("{_plugin: aws_inventory}", "'aws_inventory' comes with Bolt"),
        ("{_plugin: yaml, filepath: missing}", "does not exist"),
        ("{_plugin: yaml, filepath: loop.yaml}", "refer to itself"),
        ("{_plugin: terraform, dir: ., target_mapping: {}}", "'name' or 'uri'"),
    ],
)
def test_mistakes_name_their_line(load, write, reference, expected):
    write("loop.yaml", f"---\n- {reference}")
    with pytest.raises(InputError, match=rf"(?s)\.yaml:2:.*{expected}"):
        load(f"targets:\n- {reference}")


def instance(index, address):
    return {"index_key": index, "attributes": {"id": f"i-{index}", "nic": [{"ip": address}]}}


STATE = {
    "version": 4,
    "resources": [
        {"type": "vm", "name": "web", "instances": [instance(0, "192.0.2.1"), instance(1, "h")]},
        {"type": "vm", "name": "db", "instances": [instance(2, None)]},
    ],
}
OLD_RESOURCE = {"primary": {"attributes": {"id": "i-0", "nic.0.ip": "192.0.2.1"}}}
OLD_STATE = {"version": 3, "modules": [{"resources": {"vm.web.0": OLD_RESOURCE}}]}


def from_terraform(resource_type, more=""):
    return f"""
    targets:
      - {{_plugin: terraform, dir: infra, resource_type: {resource_type}, {more}
         target_mapping: {{name: id, config: {{ssh: {{host: nic.0.ip, port: 2222}}}}}}}}
    """


@pytest.mark.parametrize("state", [STATE, OLD_STATE])
def test_terraform_maps_resources_to_targets(load, write, state):
    assert load(from_terraform("web")).tree.members == {}
    write("infra/terraform.tfstate", json.dumps(state))
    (target,) = load(from_terraform("web.0")).select(["all"]).targets
    assert (target.name, target.options.host, target.options.port) == ("i-0", "192.0.2.1", 2222)


def test_terraform_is_asked_for_a_remote_state(load, write, here, monkeypatch):
    write("infra/pulled.json", json.dumps(STATE))
    write("bin/terraform", '#!/bin/sh\n[ "$*" = "state pull" ] && cat pulled.json').chmod(0o755)
    monkeypatch.setenv("PATH", f"{here}/bin:{os.environ['PATH']}")
    assert list(load(from_terraform("web", "backend: remote,")).tree.members) == ["i-0", "i-1"]
    assert list_names(find_project()) == ["all"]
    with pytest.raises(InputError, match=r"no value for 'nic.0.ip' in the resource vm.db.2"):
        load(from_terraform("vm", "backend: remote,"))
