"""The files that the docs show are ones that orch takes."""

import ast
import json
import re

import pytest
import yaml

from orchestrator.actions.upgrade.profile_files import read_profile
from tests.docs.pages import MANUAL, blocks

WINDOWS = {"kernel": "windows", "os": {"name": "windows", "family": "windows"}}
# tests/catalog/test_reference.py checks the generated page.
WRITTEN = ["README.md", *(page for page in MANUAL if page != "docs/types.md")]


@pytest.fixture
def project(orch):
    orch.write("bolt-project.yaml", "name: app\n")
    return orch


@pytest.mark.parametrize("block", blocks("puppet", WRITTEN), ids=str)
def test_puppet_code_is_valid(project, block):
    if "\nplan app::deploy" in block.text:
        project.write("plans/deploy.pp", block.text)
        assert "The version to install" in project("plan", "show", "app::deploy", code=0).stdout
    elif block.page == "docs/windows.md":
        facts = project.write("facts.json", json.dumps(WINDOWS))
        project("validate", "-e", block.text, "--facts", facts, code=0)
    else:
        project("validate", "-e", block.text, code=0)


@pytest.mark.parametrize("block", blocks("yaml", WRITTEN), ids=str)
def test_yaml_loads_as_what_it_is(project, block):
    document = yaml.safe_load(block.text)
    if isinstance(document, list):  # Levels of a hierarchy.
        check_hiera(project, yaml.safe_dump({"version": 5, "hierarchy": document}))
    elif block.text.startswith("# .gitlab-ci.yml"):
        assert all("script" in job for job in document.values())
    elif "hierarchy" in document:
        check_hiera(project, block.text)
    elif "steps" in document:
        project.write("plans/init.yaml", block.text)
        shown = project("plan", "show", "app", code=0).stdout
        assert [name for name in document["parameters"] if name not in shown] == []
    elif "format" in document:
        project.write("telegraf.asc", "")
        assert read_profile(project.write("profile.yaml", block.text)).name == document["name"]
    elif {"orch", "modules", "module-install"} & {*document}:
        project.write("bolt-project.yaml", block.text)
        assert "warning" not in project("inventory", "show", "-t", "localhost", code=0).stderr
    else:
        check_inventory(project, block.text, document)


def check_hiera(project, text):
    project.write("hiera.yaml", text)
    project.write("functions/hiera_vault.pp", "function hiera_vault($a, $b, $c) { $c.not_found }")
    facts = project.write("facts.json", '{"roles": ["web"]}')
    missed = project("lookup", "absent", "--facts", facts, "--format=json", code=1)
    assert missed.json["items"][0]["value"]["_error"]["kind"] == "orch/key-not-found"


def check_inventory(project, text, document):
    if example := re.search(r"ENC\[.*?\]", text):
        project("secret", "createkeys", code=0)
        text = text.replace(example[0], project("secret", "encrypt", "a", code=0).stdout.strip())
    # One target at least, so that the options are read.
    project.write(
        "inventory.yaml", text if {"targets", "groups"} & {*document} else f"{text}targets: [a]"
    )
    server = {"attributes": {"private_ip": "192.0.2.1", "tags": {"Name": "a"}}}
    resource = {"type": "aws_instance", "name": "web", "instances": [server]}
    project.write("infra/terraform.tfstate", json.dumps({"version": 4, "resources": [resource]}))
    if "_plugin: puppetdb" in text:  # It answers from what the store has seen.
        project("facts", "-t", "all", "--transport=local", "--partial-answers", code=0)
    shown = project("inventory", "show", "--detail", "--format=json", input="secret\n", code=0)
    assert shown.json["count"] > 0
    assert "warning" not in shown.stderr.lower()


@pytest.mark.parametrize("block", blocks("json"), ids=str)
def test_json_is_json(block):
    assert json.loads(block.text)


@pytest.mark.parametrize("block", blocks("python"), ids=str)
def test_python_compiles(block):
    assert compile(block.text, str(block), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
