"""YAML plans, run over the local transport."""

import textwrap

import pytest

from orchestrator.errors import InputError
from orchestrator.inventory.loading import load_inventory
from orchestrator.plans.entry import open_runtime
from orchestrator.project.settings import find_project


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "bolt-project.yaml").write_text("name: site\n")
        (tmp_path / "plans").mkdir()
        (tmp_path / "plans/init.yaml").write_text(textwrap.dedent(text).lstrip("\n"))
        project = find_project(tmp_path)
        runtime = open_runtime(project, load_inventory(project))
        return runtime, runtime.find("site")

    return load


def test_quoting_decides_what_is_evaluated(load):
    runtime, plan = load(r"""
        parameters:
          n: {type: Integer, default: 2}
          raw: {default: "$n"}
        steps:
          - name: local
            eval: |
              $x = 5
              [1, 2].map |$i| { $i * $x * $n }
          - name: x
            eval: $local[1]
        return:
          single: '$n'
          double: "${$n + 1} \"q\" \\\\host\\new \\$n\n"
          plain: a $n
          code: $x
          folded: >-
            $n
            more
          $n: [$n, {deep: $raw}]
    """)
    assert runtime.run(plan, {}) == {
        "single": "$n",
        "double": '3 "q" \\\\host\\new $n\n',
        "plain": "a $n",
        "code": 20,
        "folded": "$n more",
        "$n": [2, {"deep": "$n"}],
    }


@pytest.mark.parametrize(
    ("text", "line", "complaint"),
    [
        ("steps: []\nstep: 1", 2, "Did you mean 'steps'"),
        ("description: x", 1, "needs a list of 'steps'"),
        ("steps:\n- comand: x", 2, "Did you mean 'command'"),
        ("steps:\n- command: x", 2, "needs a value for 'targets'"),
        ("steps:\n- command: true\n  targets: a", 2, "must be text"),
        ("steps:\n- eval: 1\n  message: x", 3, "both 'eval' and 'message'"),
        ("steps:\n- command: x\n  targets: a\n  noop: true", 4, "no key 'noop'"),
        ("steps:\n- {eval: 1, name: Big}", 2, "cannot be the name"),
        ("parameters: {a: }\nsteps:\n- {eval: 1, name: a}", 3, "already used on line 1"),
        ("parameters:\n  a: {type: string}\nsteps: []", 2, "is not a type"),
        ("parameters:\n  a: {type: String, default: 1}\nsteps: []", 2, "default of 'a'"),
        ("steps:\n- eval: 1\n- eval: |\n    $a = 1\n    $b = ]", 5, "block is Puppet code"),
        ("steps:\n- {plan: p, run_as: a, parameters: {_run_as: b}}", 2, "already given"),
        ("steps:\n- targets: a\n  resources:\n  - {file: a, mode: b}", 4, "under 'parameters'"),
    ],
)
def test_a_faulty_plan_is_refused_before_it_runs(load, text, line, complaint):
    with pytest.raises(InputError, match=complaint) as caught:
        load(text)
    assert caught.value.position.line == line
    assert caught.value.position.file.endswith("plans/init.yaml")


def test_steps_run_and_bind_their_results(orch, tmp_path):
    orch.write("bolt-project.yaml", "name: site\n")
    orch.write("files/a.txt", "sent")
    orch.write("scripts/s.sh", '#!/bin/sh\necho "$1 $WHO"\n')
    orch.write("tasks/t.sh", '#!/bin/sh\necho "{\\"got\\": $PT_n}"\n')
    orch.write("plans/sub.yaml", "parameters: {targets: , n: }\nsteps: []\nreturn: [$targets, $n]")
    plan = """
        parameters:
          targets: {type: TargetSpec}
          dir: {type: String}
        steps:
          - {name: bad, command: echo $A; exit 3, env_vars: {A: b}, targets: $targets,
             catch_errors: true}
          - {name: nobody, command: exit 1, targets: []}
          - {name: script, script: site/scripts/s.sh, arguments: [a b], env_vars: {WHO: me},
             targets: $targets}
          - {name: task, task: site::t, parameters: {n: 4}, targets: $targets, description: Count}
          - {upload: site/a.txt, destination: "${dir}/a", targets: $targets}
          - {name: got, download: "${dir}/a", destination: back, targets: $targets}
          - {name: sub, plan: site::sub, targets: $targets, parameters: {n: 1}}
          - message: "on ${targets}"
          - verbose: hidden
        return: |
          [$bad.first['stdout'], $nobody.count, $script.first['stdout'], $task.first['got'],
           file::read($got.first['path']), $sub]
    """
    orch.write("plans/init.yaml", textwrap.dedent(plan))
    outcome = orch("plan", "run", "site", f"dir={tmp_path}", "-t", "localhost", "--format=json")
    assert outcome.json == ["b\n", 0, "a b me\n", 4, "sent", ["localhost", 1]]
    assert outcome.stderr == "on localhost\n"
