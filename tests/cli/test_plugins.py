"""Plugins that need the command line: prompts, and tasks on the controller."""

import json

import pytest

ECHO = """#!/bin/sh
echo run >> "$PT__boltdir/runs"
printf '{"value": ["%s-%s"]}' "$PT_prefix" "$PT_name"
"""
DECLARED = {"parameters": {"prefix": {"type": "String"}, "name": {"type": "String"}}}


def names(orch, **options):
    return orch("inventory", "show", code=0, **options).stdout.split()


def test_prompts_read_stdin_without_a_terminal(orch):
    orch.write(
        "inventory.yaml", "targets: [{_plugin: prompt, message: A}, {_plugin: prompt, message: B}]"
    )
    assert names(orch, input="one\ntwo\n") == ["one", "two"]
    assert "no answer to 'B'" in orch("inventory", "show", input="one\n", code=2).stderr


def test_tasks_and_modules_give_targets(orch):
    orch.write("modules/cmdb/bolt_plugin.json", "{}")
    orch.write("modules/cmdb/tasks/resolve_reference.sh", ECHO)
    orch.write("modules/cmdb/tasks/resolve_reference.json", json.dumps(DECLARED))
    orch.write(
        orch.home / ".puppetlabs/etc/bolt/bolt-defaults.yaml",
        "plugins: {cmdb: {prefix: weaker, name: weaker}}",
    )
    orch.write("bolt-project.yaml", "plugins: {cmdb: {prefix: {_plugin: env_var, var: SITE}}}")
    orch.write(
        "inventory.yaml",
        """
        targets:
          - {_plugin: cmdb, name: a}
          - {_plugin: task, task: 'cmdb::resolve_reference', parameters: {prefix: t, name: b}}
        """,
    )
    assert names(orch, env={"SITE": "oslo"}) == ["oslo-a", "t-b"]
    assert (orch.project / "runs").read_text() == "run\nrun\n"


@pytest.mark.parametrize(
    ("script", "expected"),
    [("echo s3cret", "got no 'value'"), ("echo unreachable >&2; exit 3", "unreachable")],
)
def test_a_task_without_an_answer_is_an_error(orch, script, expected):
    orch.write(
        "modules/cmdb/bolt_plugin.json", '{"hooks": {"resolve_reference": {"task": "cmdb"}}}'
    )
    orch.write("modules/cmdb/tasks/init.sh", f"#!/bin/sh\n{script}")
    orch.write("inventory.yaml", "targets:\n- {_plugin: cmdb}")
    said = orch("inventory", "show", code=2).stderr
    assert "inventory.yaml:2:4" in said
    assert expected in said
    assert "s3cret" not in said
